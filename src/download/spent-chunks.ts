import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { MIB } from './disk';

const BYTES_BETWEEN_COLLECTIONS = 8 * MIB;

let uncollected = 0;
let collect: ((options: { type: 'minor' }) => void) | undefined;

/**
 * Each chunk of a stream is a new buffer. Left to itself, V8 lets 40 to 100 MB of them pile up and then
 * goes through the whole heap, where a quick collection of young objects would have done.
 */
export function noteSpent({ length }: Buffer): void {
  if ((uncollected += length) < BYTES_BETWEEN_COLLECTIONS) return;
  uncollected = 0;
  (collect ??= exposeCollector())({ type: 'minor' });
}

function exposeCollector(): NonNullable<typeof collect> {
  setFlagsFromString('--expose-gc');
  return runInNewContext('gc');
}
