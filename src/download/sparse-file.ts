import { Hash } from 'node:crypto';
import * as fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { MIB, writeAt } from './disk';

/** The smallest hole that the usual file systems can have. */
const BLOCK = 4096;
const ZEROS = Buffer.alloc(MIB);

export function isZeros(bytes: Buffer): boolean {
  return bytes.length <= ZEROS.length && ZEROS.compare(bytes, 0, bytes.length, 0, bytes.length) === 0;
}

export async function* zeros(length: number): AsyncGenerator<Buffer> {
  for (let left = length; left > 0; left -= ZEROS.length) {
    yield ZEROS.subarray(0, left);
    // Hashing a large hole takes minutes, in which the cache's lock must go on showing signs of life.
    await nextTurn();
  }
}

/** Writes the new file `target`. Raw disk images are mostly zeros, which need no room as holes. */
export async function writeSparse(chunks: AsyncIterable<Buffer>, target: string, hash?: Hash): Promise<void> {
  const descriptor = fs.openSync(target, 'w', 0o644);
  try {
    let length = 0;
    for await (const chunk of chunks) {
      if (!isZeros(chunk)) writeAroundZeros(descriptor, chunk, length);
      hash?.update(chunk);
      length += chunk.length;
    }
    fs.ftruncateSync(descriptor, length);
  } finally {
    fs.closeSync(descriptor);
  }
}

function writeAroundZeros(descriptor: number, chunk: Buffer, position: number): void {
  let unwritten = 0;
  let start = 0;
  while (start < chunk.length) {
    const end = start + BLOCK - ((position + start) % BLOCK);
    if (chunk[start] === 0 && isZeros(chunk.subarray(start, end))) {
      writeAt(descriptor, chunk.subarray(unwritten, start), position + unwritten);
      unwritten = end;
    }
    start = end;
  }
  writeAt(descriptor, chunk.subarray(unwritten), position + unwritten);
}
