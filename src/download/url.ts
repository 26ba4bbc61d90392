import { UserError } from '../common/errors';

/** Parses an HTTP(S) URL. `what` names it in the error, which leaves out anything that may be secret. */
export function parseHttpUrl(text: string, what: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  const shown = text.replace(/^([a-z]+:\/\/)?.*@/is, '$1').replace(/[?#].*/s, '');
  throw new UserError(`${what} is not a valid http:// or https:// URL: "${shown}".`);
}

/** A URL as it may appear in a log. Some services put the secret in the path, so only its end is kept. */
export function displayUrl(url: URL): string {
  return url.origin + url.pathname.replace(/^\/.*\//, '/.../');
}
