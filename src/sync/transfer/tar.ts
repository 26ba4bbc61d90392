import { Bytes, Entry } from '../entry';

// Written by hand, since the npm encoders take names as Unicode, and ours are any bytes.
// The format is GNU's, which GNU tar, BusyBox and bsdtar all read.

const BLOCK = 512;
const NAME_FIELD = 100;
const TYPES = { file: '0', link: '2', longName: 'L', longTarget: 'K' };

export const END_OF_ARCHIVE = 2 * BLOCK;

/** How many bytes `writeMember` takes. */
export function memberSize({ path, kind, size, content }: Entry): number {
  return extensionSize(path) + (kind === 'link' ? extensionSize(content) : 0) + BLOCK + padded(size);
}

/** Writes a file's or link's headers into zeroed memory, and returns the room for its content. */
export function writeMember(archive: Buffer, start: number, entry: Entry, time: number): Buffer {
  const { path, kind, mode, size, content } = entry;
  const target = kind === 'link' ? content : '';
  let at = start + writeExtension(archive, start, TYPES.longName, path);
  at += writeExtension(archive, at, TYPES.longTarget, target);
  writeHeader(archive, at, kind === 'link' ? TYPES.link : TYPES.file, path, target, mode & 0o777, size, time);
  return archive.subarray(at + BLOCK, at + BLOCK + size);
}

function writeExtension(archive: Buffer, at: number, type: string, text: Bytes): number {
  if (text.length < NAME_FIELD) return 0;
  writeHeader(archive, at, type, '././@LongLink', '', 0, text.length + 1, 0);
  archive.write(text, at + BLOCK, 'latin1');
  return extensionSize(text);
}

function writeHeader(
  archive: Buffer,
  at: number,
  type: string,
  name: Bytes,
  target: Bytes,
  mode: number,
  size: number,
  time: number,
): void {
  const number = (value: number, digits: number) => `${value.toString(8).padStart(digits, '0')}\0`;
  const numbers = number(mode, 7) + number(0, 7) + number(0, 7) + number(size, 11) + number(time, 11);
  archive.write(name, at, NAME_FIELD - 1, 'latin1');
  archive.write(`${numbers}        ${type}${target.slice(0, NAME_FIELD - 1)}`, at + NAME_FIELD, 'latin1');
  archive.write('ustar  ', at + 257, 'latin1');
  let sum = 0;
  for (let index = at; index < at + 265; index++) sum += archive[index]!;
  archive.write(number(sum, 6), at + 148, 'latin1');
}

function extensionSize(text: Bytes): number {
  return text.length < NAME_FIELD ? 0 : BLOCK + padded(text.length + 1);
}

function padded(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}
