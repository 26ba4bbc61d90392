import { hash } from 'node:crypto';
import { Bytes } from '../entry';
import { Chunk } from '../host/manifest';
import { Match } from './block-search';
import { FileWindow } from './content';

// Version 0.1.0 left no block sums. Its manifests list the chunks of each file over 4 MiB, cut by these
// rules. Reading them spares a full upload when such a file first changes. Nothing writes them any more.
const SHORTEST = 448 << 10;
const LONGEST = 1 << 20;
const BOUNDARY_MASK = 0xffff0000 | 0;

/** The chunks of a new file that the old file at `oldPath` has too. */
export function* matchesInChunks(
  window: FileWindow,
  size: number,
  oldPath: Bytes,
  chunks: Chunk[],
): Generator<Match> {
  const gear = Int32Array.from({ length: 256 }, (_, byte) =>
    parseInt(hash('sha256', `${byte}`).slice(0, 8), 16),
  );
  let oldEnd = 0;
  const oldOffsets = new Map(chunks.map(([sum, length]) => [sum, (oldEnd += length) - length]));
  for (let offset = 0; offset < size;) {
    const chunk = firstChunk(window.at(offset, LONGEST), gear);
    const oldOffset = oldOffsets.get(hash('sha256', chunk, 'base64'));
    if (oldOffset !== undefined) yield { offset, length: chunk.length, oldPath, oldOffset };
    offset += chunk.length;
  }
}

/** A rolling hash of the content picks the end, so that an insertion leaves the later chunks as they were. */
function firstChunk(data: Buffer, gear: Int32Array): Buffer {
  let end = Math.min(SHORTEST, data.length);
  for (let rolling = -1; end < data.length && (rolling & BOUNDARY_MASK) !== 0; end++) {
    rolling = ((rolling << 1) + gear[data[end]!]!) | 0;
  }
  return data.subarray(0, end);
}
