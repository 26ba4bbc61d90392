import type { Stats } from 'node:fs';

/** FAT and some network disks count time in steps of up to two seconds. Others do in a few milliseconds. */
const COARSE_TICK_MS = 2100;
const FINE_TICK_MS = 50;

export const STAMP_LENGTH = 5;

/**
 * Numbers that change whenever the file does, so that what was learned from its bytes can be reused.
 *
 * A file that changed just before `lookedAt` has none: a second change within the same tick of the file
 * system's clock would leave the same metadata. Take `lookedAt` before the `stat`.
 */
export function fileStamp(stat: Stats, lookedAt: number): number[] | undefined {
  const { ino, mode, size, mtimeMs, ctimeMs } = stat;
  // A folder's times follow its content, which has stamps of its own.
  if (stat.isDirectory()) return [0, mode, 0, 0, 0];
  const tick = ctimeMs % 10 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
  return ctimeMs > lookedAt - tick ? undefined : [ino, mode, size, mtimeMs, ctimeMs];
}
