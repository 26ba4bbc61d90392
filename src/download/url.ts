import { UserError } from '../common/errors';

/** Parses an HTTP(S) URL. `what` names it in the error, which leaves out anything that may be secret. */
export function parseHttpUrl(text: string, what: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  // In text that is no URL, nothing tells where a password or a signature starts.
  const scheme = /^\W{0,3}\w{0,8}:\/+/.exec(text)?.[0];
  const cause =
    scheme === undefined
      ? 'It does not start with either.'
      : /^https?:\/\/$/i.test(scheme)
        ? 'Check its host and port, and percent-encode any / ? or # in its password.'
        : `It starts with ${scheme}`;
  throw new UserError(
    `${what} is not a valid http:// or https:// URL. ${text.trim() ? cause : 'It is empty.'}`,
  );
}

/** A URL as it may appear in a log. Some services put the secret in the path, so only its end is kept. */
export function displayUrl(url: URL): string {
  return url.origin + url.pathname.replace(/^\/.*\//, '/.../');
}
