import { UserError } from '../../common/errors';
import { Listing } from '../listing';

/** A regular file in an archive. Its name is only ever matched and shown, and never used as a path. */
export interface Member {
  readonly name: string;
  /** To be read, if at all, before the next member is asked for. */
  content(): AsyncIterable<Buffer>;
}

/** The content of the one member that matches. It fails after the last chunk if another one does too. */
export async function* onlyMatch(members: AsyncIterable<Member>, pattern: string): AsyncGenerator<Buffer> {
  const matcher = matcherOf(pattern);
  const all = new Listing();
  const matching = new Listing();
  for await (const member of members) {
    const name = member.name.replace(/^(?:\.?\/)+/, '');
    all.add(JSON.stringify(name));
    if (!matcher.test(name)) continue;
    matching.add(JSON.stringify(name));
    if (matching.count === 1) yield* member.content();
  }
  if (matching.count === 0) {
    throw new UserError(`No file in the archive matches extract: '${pattern}'. It holds ${all}.`);
  }
  if (matching.count > 1) {
    throw new UserError(
      `${matching.count} files in the archive match extract: '${pattern}': ${matching}. ` +
        'Give a pattern that matches one.',
    );
  }
}

/**
 * A pattern with a slash matches the whole path, and one without matches the name in any folder. As in a
 * shell, a wildcard matches no leading dot, which leaves out the `._disk.raw` that macOS adds.
 */
function matcherOf(pattern: string): RegExp {
  const source = pattern
    .replace(/^\.?\//, '')
    .replace(/[$()+.[\\\]^{|}]/g, '\\$&')
    .replace(/\*+|\?/g, (wildcard) => `(?!(?<![^/])\\.)[^/]${wildcard === '?' ? '' : '*'}`);
  return new RegExp(`${pattern.includes('/') ? '^' : '(?:^|/)'}${source}$`, 'u');
}
