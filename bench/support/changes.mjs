// Times the step from one version of a source to the next, over a link of limited bandwidth.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { LINKS, Syncer } from './sync-contenders.mjs';

const OURS = 'SyncedDirectory';
const RECIPE = '`tar`, `md5sum` and `rsync -az --fuzzy`';
const CONTENDERS = {
  [OURS]: ['SyncedDirectory'],
  [RECIPE]: ['tar | md5sum', { flags: '-az --delete-after --fuzzy' }],
};

/**
 * `write` makes the first version in a folder, and `change` turns it into the second. Without `change`, the
 * first sync is timed. With `fresh`, nothing is left of the last synth, so only the host has the old content.
 * With `folders`, each of the source's subfolders has a construct of its own.
 * Resolves to the recipe's time over ours.
 */
export async function compareChange(bench, host, name, shape) {
  if (!bench.wants(name)) return undefined;
  const { write, change, fresh, folders, link = LINKS.uplink, rounds = 3 } = shape;
  const area = fs.mkdtempSync(path.join(bench.folder, 'change-'));
  const [first, second, source] = ['first', 'second', 'source'].map((folder) => path.join(area, folder));
  const checkOut = (version) => bench.run('rsync', ['-a', '--delete', `${version}/`, source]);

  fs.mkdirSync(first);
  await write(first, bench);
  // rsync would overlook a change within the same second.
  execFileSync('find', [first, '-exec', 'touch', '-h', '-t', '202001010000', '{}', '+']);
  execFileSync('cp', ['-a', first, second]);
  await change?.(second, bench);
  await checkOut(first);

  await host.setLink(link);
  const sources = folders ? fs.readdirSync(source).map((folder) => path.join(source, folder)) : [source];
  const contenders = {};
  const leftovers = [area];
  for (const [label, [way, options]] of Object.entries({ ...CONTENDERS, ...bench.baseline })) {
    const syncer = await new Syncer(bench, host, sources, way, options).init();
    leftovers.push(syncer.area, syncer.folder);
    contenders[label] = {
      async before() {
        if (change) {
          await checkOut(first);
          await host.unhindered(() => syncer.deploy());
          await checkOut(second);
        } else {
          syncer.forgetHost();
        }
        if (fresh || !change) syncer.forgetStaging();
        execFileSync('sync');
      },
      run: () => syncer.deploy(),
      after: () => syncer.check(),
    };
  }
  const seconds = await bench.compare(name, contenders, { rounds });
  execFileSync('rm', ['-rf', ...leftovers]);
  return seconds[RECIPE] / seconds[OURS];
}
