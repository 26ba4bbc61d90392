import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

export async function until(condition: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 60_000; !condition(); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${condition}`);
  }
}

/** A zombie does not count. */
export function isRunning(pid: number): boolean {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', `${pid}`], { encoding: 'utf8' }).stdout);
}
