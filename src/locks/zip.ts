/** Reads a zip from its central directory, in constant memory. */
import * as fs from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as zlib from 'node:zlib';

export interface ZipEntry {
  /** One character for each byte, so that names sort and hash as bytes. */
  readonly name: string;
  readonly method: number;
  readonly crc: number;
  readonly compressedSize: number;
  readonly headerOffset: number;
}

const [STORED, DEFLATED] = [0, 8];
const END = 'PK\x05\x06';
const ZIP64_LOCATOR = 'PK\x06\x07';
const ENTRY = 'PK\x01\x02';
const LONGEST_END = 20 + 22 + 0xffff;
const IN_ZIP64_FIELD = 0xffffffff;
const CHUNK = 1 << 20;

export function readEntries(file: string): ZipEntry[] {
  const directory = centralDirectory(file);
  const entries: ZipEntry[] = [];
  for (let at = 0; at < directory.length;) {
    if (directory.toString('latin1', at, at + 4) !== ENTRY) throw new Error('its directory is damaged');
    const nameEnd = at + 46 + directory.readUInt16LE(at + 28);
    const extraEnd = nameEnd + directory.readUInt16LE(at + 30);
    const wide = zip64Numbers(directory.subarray(nameEnd, extraEnd));
    const [, compressedSize = 0, headerOffset = 0] = [24, 20, 42]
      .map((field) => directory.readUInt32LE(at + field))
      .map((value) => (value === IN_ZIP64_FIELD ? wide.shift() : value));
    entries.push({
      name: directory.toString('latin1', at + 46, nameEnd),
      method: directory.readUInt16LE(at + 10),
      crc: directory.readUInt32LE(at + 16),
      compressedSize,
      headerOffset,
    });
    at = extraEnd + directory.readUInt16LE(at + 32);
  }
  return entries;
}

/** Gives `consume` the entry's content, piece by piece. */
export async function readContent(
  file: string,
  entry: ZipEntry,
  consume: (piece: Buffer) => void,
): Promise<void> {
  if (entry.method !== STORED && entry.method !== DEFLATED) {
    throw new Error(`it uses compression method ${entry.method}, and the engines read only Deflate`);
  }
  if (entry.compressedSize === 0) return;
  const header = readAt(file, entry.headerOffset, 30);
  const start = entry.headerOffset + 30 + header.readUInt16LE(26) + header.readUInt16LE(28);
  const raw = fs.createReadStream(file, {
    start,
    end: start + entry.compressedSize - 1,
    highWaterMark: CHUNK,
  });
  let crc = 0;
  const drain = async (content: Readable) => {
    for await (const piece of content) {
      crc = zlib.crc32(piece, crc);
      consume(piece);
    }
  };
  if (entry.method === STORED) await drain(raw);
  else
    await pipeline(raw, zlib.createInflateRaw({ chunkSize: CHUNK }), (content) => drain(content as Readable));
  if (crc !== entry.crc) throw new Error('a file in it is damaged');
}

function centralDirectory(file: string): Buffer {
  const fileSize = fs.statSync(file).size;
  const tail = readAt(file, Math.max(0, fileSize - LONGEST_END), Math.min(fileSize, LONGEST_END));
  const end = tail.lastIndexOf(END, -22, 'latin1');
  if (end < 0) throw new Error('it is not a whole zip file. It may be cut short, or a Git LFS pointer');
  let [size, offset] = [tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
  if (end >= 20 && tail.toString('latin1', end - 20, end - 16) === ZIP64_LOCATOR) {
    const wideEnd = readAt(file, Number(tail.readBigUInt64LE(end - 12)), 56);
    [size, offset] = [Number(wideEnd.readBigUInt64LE(40)), Number(wideEnd.readBigUInt64LE(48))];
  }
  if (offset + size > fileSize) throw new Error('its directory is damaged');
  return readAt(file, offset, size);
}

function zip64Numbers(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== 1) continue;
    const length = extra.readUInt16LE(at + 2) >> 3;
    return Array.from({ length }, (_, index) => Number(extra.readBigUInt64LE(at + 4 + index * 8)));
  }
  return [];
}

function readAt(file: string, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  const descriptor = fs.openSync(file, 'r');
  try {
    fs.readSync(descriptor, bytes, 0, length, position);
    return bytes;
  } finally {
    fs.closeSync(descriptor);
  }
}
