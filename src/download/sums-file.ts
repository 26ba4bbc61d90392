import { UserError } from '../common/errors';
import { Algorithm, Digest, HEX_LENGTHS } from './digest';

interface Entry extends Digest {
  /** Missing in a file that holds a bare digest. */
  readonly name?: string;
}

const STRONGEST_FIRST: Algorithm[] = ['sha512', 'sha256'];
const BSD_LINE = /^\\?(?<label>[\w/-]+) ?\((?<name>.*)\) ?= ?(?<hex>[0-9a-f]+)$/i;
const GNU_LINE = /^\\?(?<hex>[0-9a-f]{32,})(?:[ \t]+\*?(?<name>.*))?$/is;
const SECTION_HEADING = /^#\s*(?<label>[\w-]+) (?:HASH|checksums?)\b/i;
/** Other algorithms whose digests are as long as ours. */
const LOOKALIKE = /^(?:blake|sha3-|whirlpool|streebog)/i;

/**
 * Finds the strongest digest of `fileName` in a publisher's sums file, in GNU, BSD, bare, sectioned or
 * clear-signed form. The signature is not checked.
 */
export function findDigest(sumsText: string, fileName: string): Digest {
  if (sumsText.includes('\0'))
    throw new UserError('The checksum file is binary or UTF-16. It must be UTF-8 text.');
  const entries = parseEntries(sumsText);
  const named = entries.filter(({ name }) => name === fileName);
  const candidates = entries.some(({ name }) => name !== undefined) ? named : entries;
  for (const algorithm of STRONGEST_FIRST) {
    const [hex, ...others] = new Set(candidates.filter((e) => e.algorithm === algorithm).map((e) => e.hex));
    if (others.length > 0) {
      throw new UserError(`The checksum file has several different ${algorithm} sums for "${fileName}".`);
    }
    if (hex) return { algorithm, hex };
  }
  if (entries.length === 0) throw new UserError('The checksum file holds no SHA-256 or SHA-512 sum.');
  const names = [...new Set(entries.map(({ name }) => name ?? '(no name)'))];
  throw new UserError(
    `The checksum file has no SHA-256 or SHA-512 sum for "${fileName}". ` +
      `It lists ${names.slice(0, 10).join(', ')}${names.length > 10 ? ` and ${names.length - 10} more` : ''}. ` +
      'If the file goes by another name there, give it as Checksum.fromUrl(url, { fileName }).',
  );
}

function parseEntries(text: string): Entry[] {
  const entries: Entry[] = [];
  let section = '';
  for (const line of signedPart(text).split(/[\r\n]+/)) {
    const trimmed = line.trim();
    section = SECTION_HEADING.exec(trimmed)?.groups?.label ?? section;
    const { label, name, hex = '' } = (BSD_LINE.exec(trimmed) ?? GNU_LINE.exec(trimmed))?.groups ?? {};
    const algorithm = STRONGEST_FIRST.find((candidate) => HEX_LENGTHS[candidate] === hex.length);
    if (!algorithm) continue;
    if (label ? label.toLowerCase().replace(/2?-/, '') !== algorithm : LOOKALIKE.test(section)) continue;
    // `-` is the name that sha256sum gives to its standard input.
    entries.push({
      algorithm,
      hex: hex.toLowerCase(),
      name: name === '-' ? undefined : name?.replace(/^\.\//, ''),
    });
  }
  return entries;
}

/** Lines outside the signed text are not the publisher's word. */
function signedPart(text: string): string {
  const [, signed] = text.split('-----BEGIN PGP SIGNED MESSAGE-----');
  return signed?.split('-----BEGIN PGP SIGNATURE-----')[0]?.replace(/^- /gm, '') ?? text;
}
