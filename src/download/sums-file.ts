import { unescape } from 'node:querystring';
import { UserError } from '../common/errors';
import { Algorithm, Digest, HEX_LENGTHS } from './digest';
import { suffixOf } from './file-name';
import { Listing } from './listing';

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
export function findDigest(sumsText: string, fileName: string, imageUrl?: URL): Digest {
  if (sumsText.includes('\0'))
    throw new UserError('The checksum file is binary or UTF-16. It must be UTF-8 text.');
  const entries = parseEntries(sumsText);
  if (entries.length === 0) throw new UserError('The checksum file holds no SHA-256 or SHA-512 sum.');
  const names = [...new Set(entries.flatMap(({ name }) => name ?? []))];
  const chosen = new Set(namesFor(plainPath(fileName), names, imageUrl));
  const candidates = names.length === 0 ? entries : entries.filter(({ name }) => name && chosen.has(name));
  const cure = 'give it as the option fileName of the checksum.';
  for (const algorithm of STRONGEST_FIRST) {
    const [hex, ...others] = new Set(candidates.filter((e) => e.algorithm === algorithm).map((e) => e.hex));
    if (others.length > 0) {
      const choice = chosen.size > 1 ? ` It lists ${new Listing(chosen)}. Choose one, and ${cure}` : '';
      throw new UserError(
        `The checksum file has several different ${algorithm} sums for "${fileName}".${choice}`,
      );
    }
    if (hex) return { algorithm, hex };
  }
  throw new UserError(
    `The checksum file has no SHA-256 or SHA-512 sum for "${fileName}". It lists ${new Listing(names)}. ` +
      `If the file goes by another name there, ${cure}`,
  );
}

/** The listed names that stand for the download. A wrong choice cannot pass, as its digest will not match. */
function namesFor(fileName: string, names: string[], imageUrl?: URL): string[] {
  const folder = imageUrl && !fileName.includes('/') ? unescape(new URL('.', imageUrl).pathname) : '/';
  // Debian lists both netboot/mini.iso and netboot/gtk/mini.iso.
  const [longestInUrl] = names
    .filter((name) => (folder + fileName).endsWith(`/${name}`))
    .sort((one, other) => other.length - one.length);
  if (longestInUrl) return [longestInUrl];
  const inAnyFolder = names.filter((name) => name.endsWith(`/${fileName}`));
  if (inAnyFolder.length > 0 || names.length > 1) return inAnyFolder;
  // The sums file of a `latest` link names the build that the link leads to.
  return names.filter((name) => ['', suffixOf(name)].includes(suffixOf(fileName)));
}

/** With forward slashes, and without `./` before it. */
function plainPath(name: string): string {
  return name.replace(/\\+/g, '/').replace(/^\.\//, '');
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
      name: name && name !== '-' ? plainPath(name) : undefined,
    });
  }
  return entries;
}

/** Lines outside the signed text are not the publisher's word. */
function signedPart(text: string): string {
  const [, signed] = text.split('-----BEGIN PGP SIGNED MESSAGE-----');
  return signed?.split('-----BEGIN PGP SIGNATURE-----')[0]?.replace(/^- /gm, '') ?? text;
}
