// One edit as a new release, with three kept: the whole loop, synth plus apply, over a 40 ms link.
import fs from 'node:fs';
import path from 'node:path';
import assert from 'node:assert/strict';
import { Syncer, withDistantHost } from '../support/sync-contenders.mjs';
import { layouts, writeTree } from '../support/trees.mjs';

export const tools = ['terraform', 'ssh', 'sshd', 'nss-wrapper', 'rsync', 'external'];

const NAME = 'One edit as a new release: 20,000 files';
const KEEP = 3;
const EDITED = layouts.balanced(0);

export default async (bench) => {
  if (!bench.wants(NAME)) return;
  const source = path.join(bench.folder, 'source');
  writeTree(source, 20_000, 10_000);

  await withDistantHost(bench, async (host) => {
    const syncers = {
      SyncedDirectory: new Syncer(bench, host, [source], 'SyncedDirectory', {
        props: { releases: { keep: KEEP } },
      }),
      '`tar`, `md5sum`, `rsync --link-dest`, and `ssh` to switch and prune': rsyncReleases(
        bench,
        host,
        source,
        true,
      ),
      'the same without pruning': rsyncReleases(bench, host, source, false),
    };
    const contenders = {};
    for (const [label, syncer] of Object.entries(syncers)) {
      contenders[label] = {
        before: () => edit(source),
        run: () => syncer.deploy(),
        after: () => check(syncer),
      };
      await syncer.init();
      // From here on, each new release pushes an old one out.
      for (let release = 0; release < KEEP; release++) {
        edit(source);
        await syncer.deploy();
      }
    }
    await bench.compare(NAME, contenders, { rounds: 11 });
  });
};

/** The usual recipe, with its command replaced. */
function rsyncReleases(bench, host, source, prunes) {
  const syncer = new Syncer(bench, host, [source], 'tar | md5sum', { flags: '-az' });
  const [{ destination }] = syncer.folders;
  fs.mkdirSync(`${destination}/releases`);
  const login = `${host.login.user}@${host.login.host}`;
  const prune = prunes ? ` && ls -d releases/* | head -n -${KEEP} | xargs rm -rf` : '';
  const command = [
    'id=$(date +%s%N)',
    `rsync -az --no-inc-recursive --link-dest=../../current -e "${host.ssh}" ${source}/ ${login}:${destination}/releases/$id/`,
    `${host.ssh} ${login} "cd ${destination} && ln -s releases/$id next && mv -T next current${prune}"`,
  ].join(' && ');
  const file = path.join(syncer.folder, 'settings.json');
  const settings = JSON.parse(fs.readFileSync(file, 'utf8'));
  settings.overrides['resource.terraform_data.folder0'].provisioner = [{ 'local-exec': { command } }];
  fs.writeFileSync(file, JSON.stringify(settings));
  return syncer;
}

let edits = 0;

/** The size changes, since rsync would overlook two edits in one second. */
function edit(source) {
  fs.appendFileSync(path.join(source, EDITED), `${++edits}`);
}

/** A contender gets no time unless the edit is live, and an unchanged file is a hard link. */
function check({ folders: [{ source, destination }] }) {
  const read = (folder) => fs.readFileSync(path.join(folder, EDITED));
  assert.deepEqual(read(`${destination}/current`), read(source));
  assert.ok(fs.statSync(`${destination}/current/${layouts.balanced(1)}`).nlink >= KEEP);
}
