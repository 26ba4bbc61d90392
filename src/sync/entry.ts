import { hash } from 'node:crypto';

/** A file name or other text as its bytes, one per character, since names need not be valid UTF-8. */
export type Bytes = string;

export const KINDS = ['file', 'folder', 'link'] as const;
export type Kind = (typeof KINDS)[number];

/** A file, folder or link, in a source or on a host. */
export interface Entry {
  /** Relative, with `/` between names. */
  readonly path: Bytes;
  readonly kind: Kind;
  readonly mode: number;
  readonly size: number;
  /** A file's SHA-256, a link's target, and empty for a folder. */
  readonly content: Bytes;
}

/** Names or numbers, as a permission rule gave them. */
export interface Ownership {
  readonly owner?: string;
  readonly group?: string;
}

export const LINK_MODE = 0o777;

const NOT_ASCII = /[\u0080-\uffff]/;

export function kindOf(mode: number): Kind | undefined {
  const format = mode & 0o170000;
  if (format === 0o100000) return 'file';
  if (format === 0o040000) return 'folder';
  return format === 0o120000 ? 'link' : undefined;
}

export function toBytes(text: string): Bytes {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function toText(bytes: Bytes): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

export function isValidText(bytes: Bytes): boolean {
  return toBytes(toText(bytes)) === bytes;
}

/** What `fs` takes for this path. */
export function toLocalPath(bytes: Bytes): string | Buffer {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1') : bytes;
}

/** A name for people: on one line, and distinct from every other even after Unicode normalisation. */
export function displayName(bytes: Bytes): string {
  const text = toText(bytes);
  const readable = isValidText(bytes) && text.normalize() === text;
  const escape = (byte: string) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return readable ? text.replace(/[\p{Cc}\\]/gu, escape) : bytes.replace(/[^ -[\]-~]/g, escape);
}

/** The destination itself is the empty path. */
export function parentOf(path: Bytes): Bytes {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function baseName(path: string): string {
  const end = path.endsWith('/') ? path.length - 1 : path.length;
  return path.slice(path.lastIndexOf('/', end - 1) + 1, end);
}

/** Every folder above any of `paths`, without the destination. */
export function ancestorsOf(paths: Iterable<Bytes>): Set<Bytes> {
  const ancestors = new Set<Bytes>();
  for (const path of paths) {
    for (let up = parentOf(path); up && !ancestors.has(up); up = parentOf(up)) ancestors.add(up);
  }
  return ancestors;
}

/** On a folder that was there before us, the same mode does more if a rule gives it. */
export function isRuledFolder(entry: { kind: Kind; explicit?: boolean } | undefined): boolean {
  return entry?.kind === 'folder' && entry.explicit === true;
}

export function isSafeRelativePath(path: string): boolean {
  return !/(^|\/)\.{0,2}(\/|$)|\0/.test(path);
}

export function digest(data: string | Uint8Array): string {
  return hash('sha256', data, 'base64');
}

/** FNV-1a, without its poor lowest bits. Manifests hold lines that it has cut. */
export function quickHash(path: Bytes): number {
  let sum = 0x811c9dc5 | 0;
  for (let at = 0; at < path.length; at++) sum = Math.imul(sum ^ path.charCodeAt(at), 0x01000193);
  return sum >>> 8;
}

export function octal(mode: number): string {
  return mode.toString(8).padStart(4, '0');
}
