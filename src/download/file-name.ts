import { unescape } from 'node:querystring';

export const COMPRESSIONS = ['gz', 'xz', 'zst', 'bz2'] as const;

export type Compression = (typeof COMPRESSIONS)[number];

/** These are unpacked too, but stay in the file's name, which deployed resources may already hold. */
export const LONG_SUFFIXES: Record<string, Compression> = { gzip: 'gz', zstd: 'zst', bzip2: 'bz2' };

const ARCHIVE_SUFFIXES = ['tar', 'zip', 'tgz', 'txz', 'tzst', 'tbz2', 'box', 'ova'];

/** The compression that a file's name announces. */
export function compressionOf(fileName: string): Compression | undefined {
  const suffix = suffixOf(fileName);
  if (Object.hasOwn(LONG_SUFFIXES, suffix)) return LONG_SUFFIXES[suffix];
  return COMPRESSIONS.find((compression) => compression === suffix);
}

/** What follows the last dot, in lower case. It is empty for a name without one. */
export function suffixOf(fileName: string): string {
  return /\.(\w+)$/.exec(fileName)?.[1]?.toLowerCase() ?? '';
}

/** `disk.raw.xz` becomes `disk.raw`. */
export function unpackedName(fileName: string): string {
  return fileName.replace(new RegExp(`\\.(?:${COMPRESSIONS.join('|')})$`, 'i'), '');
}

/** Unlike `unpackedName`, it drops a long suffix too. */
export function withoutCompression(fileName: string): string {
  return compressionOf(fileName) ? fileName.slice(0, fileName.lastIndexOf('.')) : fileName;
}

/** Turns a published name into the one that consumers get. */
export interface Renaming {
  /** A pattern that JavaScript and Terraform read alike, without regard to case. */
  readonly remove: string;
  readonly append: string;
}

/**
 * A member's own name is unknown until the download, and a plan needs one. So `debian.tar.xz` with `*.raw`
 * gives `debian.raw`, and any archive with `images/disk.raw` gives `disk.raw`.
 */
export function memberRenaming(extract: string, keepCompressed: boolean): Renaming {
  const lastSegment = extract.slice(extract.lastIndexOf('/') + 1);
  const name = keepCompressed ? lastSegment : unpackedName(lastSegment);
  if (!/[*?]/.test(name)) return { remove: '^.*', append: name };
  const ending = /(?:\.\w+)+$/.exec(name)?.[0] ?? '';
  const suffixes = [...ARCHIVE_SUFFIXES, ...COMPRESSIONS, ...Object.keys(LONG_SUFFIXES)].join('|');
  return { remove: `(?:${ending.replaceAll('.', '\\.')})?(?:\\.(?:${suffixes}))*$`, append: ending };
}

/** The name of the file once it is unpacked or extracted. */
export function handedName(
  published: string,
  { extract, keepCompressed }: { extract?: string; keepCompressed: boolean },
): string {
  if (!extract) return keepCompressed ? published : unpackedName(published);
  const { remove, append } = memberRenaming(extract, keepCompressed);
  return published.replace(new RegExp(remove, 'i'), '') + append;
}

/** The decoded last segment of a URL's path, which may be empty. */
export function fileNameOfUrl(url: URL): string {
  return unescape(url.pathname.slice(url.pathname.lastIndexOf('/') + 1));
}
