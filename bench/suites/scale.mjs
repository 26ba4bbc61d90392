// SyncedDirectory at its limits, on loopback. The ratios show how time grows.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Syncer, withDistantHost } from '../support/sync-contenders.mjs';
import { layouts, writeLargeFile, writeTree } from '../support/trees.mjs';

export const tools = ['terraform', 'ssh', 'sshd', 'nss-wrapper', 'rsync'];

const SERIES = {
  files: {
    sizes: [50_000, 200_000],
    write: (at, count) => writeTree(at, count, 1000),
    edited: layouts.balanced(0),
  },
  'MiB in one file': {
    sizes: [1280, 5120],
    write: (at, size) => writeLargeFile(`${at}/disk`, size),
    edited: 'disk',
  },
  hosts: { sizes: [10, 50], write: (at) => writeTree(at, 200, 4000), edited: layouts.balanced(0) },
};

export default (bench) =>
  withDistantHost(bench, async (host) => {
    // These syncs go around the link.
    bench.countSent = undefined;
    for (const [unit, { sizes, write, edited }] of Object.entries(SERIES)) {
      if (!bench.wants(`Growth in ${unit}`)) continue;
      const first = {};
      const edit = {};
      for (const size of sizes) {
        const source = path.join(bench.folder, `tree-${size}`);
        write(source, size);
        const near = { ...host, login: host.server.login };
        const hosts = unit === 'hosts' ? size : undefined;
        const syncer = await new Syncer(bench, near, [source], 'SyncedDirectory', { hosts }).init();
        const label = `${size.toLocaleString('en')} ${unit}`;
        const timed = { run: () => syncer.deploy(), after: () => syncer.check() };
        first[label] = {
          ...timed,
          before: () => (syncer.forgetHost(), syncer.forgetStaging(), execFileSync('sync')),
        };
        edit[label] = {
          ...timed,
          before: () => (fs.appendFileSync(path.join(source, edited), 'edit'), execFileSync('sync')),
        };
      }
      await bench.compare(`Growth in ${unit}: first sync`, first, { rounds: 1 });
      await bench.compare(`Growth in ${unit}: one edit`, edit, { rounds: 1 });
      execFileSync('sh', [
        '-c',
        `rm -rf ${bench.folder}/tree-* ${bench.folder}/project-* ${host.server.folder}/project-*`,
      ]);
    }
  });
