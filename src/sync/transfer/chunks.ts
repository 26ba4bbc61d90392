import { hash } from 'node:crypto';
import { Chunk } from '../host/manifest';

// Manifests hold chunks cut by these rules. Changing one costs a full upload of each large file.
const SHORTEST = 448 << 10;
export const LONGEST_CHUNK = 1 << 20;
const BOUNDARY_MASK = 0xffff0000 | 0;

const GEAR = Int32Array.from({ length: 256 }, (_, byte) =>
  parseInt(hash('sha256', `${byte}`).slice(0, 8), 16),
);

/**
 * The first chunk of `data`, which holds `LONGEST_CHUNK` bytes or the rest of a file. A rolling hash
 * of the content picks its end, so that an insertion leaves the later chunks as they were.
 */
export function firstChunk(data: Buffer): Chunk {
  let end = Math.min(SHORTEST, data.length);
  for (let rolling = -1; end < data.length && (rolling & BOUNDARY_MASK) !== 0; end++) {
    rolling = ((rolling << 1) + GEAR[data[end]!]!) | 0;
  }
  return [hash('sha256', data.subarray(0, end), 'base64'), end];
}
