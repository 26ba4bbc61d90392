export const COMPRESSIONS = ['gz', 'xz', 'zst', 'bz2'] as const;

export type Compression = (typeof COMPRESSIONS)[number];

/** The compression that a file's name announces. */
export function compressionOf(fileName: string): Compression | undefined {
  return COMPRESSIONS.find((suffix) => fileName.toLowerCase().endsWith(`.${suffix}`));
}

/** `disk.raw.xz` becomes `disk.raw`. */
export function unpackedName(fileName: string): string {
  const compression = compressionOf(fileName);
  return compression ? fileName.slice(0, -compression.length - 1) : fileName;
}

/** The decoded last segment of a URL's path, which may be empty. */
export function fileNameOfUrl(url: URL): string {
  const { unescape } = require('node:querystring') as typeof import('node:querystring');
  return unescape(url.pathname.slice(url.pathname.lastIndexOf('/') + 1));
}
