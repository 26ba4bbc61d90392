import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { temporaryFolder } from './files';

const mount = (folder: string, uid = 0) =>
  spawnSync('mount', ['-t', 'tmpfs', '-o', `size=1m,mode=755,uid=${uid}`, 'tmpfs', folder]).status === 0;
const unmount = (folder: string) => spawnSync('umount', ['-l', folder]).status === 0;
const probe = temporaryFolder();

/** Skipped where this user may not mount. */
export const testWithMounts = mount(probe) && unmount(probe) ? test : test.skip;

/** Makes `folder` a file system of 1 MiB for the length of `use`. */
export async function withSmallDisk(folder: string, use: () => Promise<void>, owner?: number): Promise<void> {
  fs.mkdirSync(folder, { recursive: true });
  expect(mount(folder, owner)).toBe(true);
  await use().finally(() => unmount(folder));
}
