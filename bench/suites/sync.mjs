// The whole loop, synth plus apply or plan, over a 40 ms link.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from '../../scripts/tools.mjs';
import { appIn, Syncer, withDistantHost } from '../support/sync-contenders.mjs';
import { layouts, writeLargeFile, writeTree } from '../support/trees.mjs';

export const tools = [
  'cdktf',
  'terraform',
  'tofu',
  'ssh',
  'sshd',
  'nss-wrapper',
  'rsync',
  'external',
  'archive',
];

const OURS = { SyncedDirectory: ['SyncedDirectory'] };
const TAR = { '`tar`, `md5sum` and `rsync -az`': ['tar | md5sum', { flags: '-az' }] };
const FILESET = { '`fileset` and `rsync -az`': ['fileset', { flags: '-az' }] };
const ARCHIVE = { '`archive_file` and `rsync -az`': ['archive_file', { flags: '-az' }] };
const CHECKSUM = { '`tar`, `md5sum` and `rsync -azc`': ['tar | md5sum', { flags: '-azc' }] };
const CHOWN = {
  '`tar`, `md5sum` and `rsync -az --chown`': ['tar | md5sum', { flags: '-az --chown=daemon' }],
};
const PROVISIONER = { '`tar`, `md5sum` and the file provisioner': ['tar | md5sum'] };
const ASSET = { TerraformAsset: ['TerraformAsset'] };

const OWNER_RULE = { permissions: [{ pattern: '*', owner: 'daemon' }] };

const first = layouts.balanced(0);
const SCATTERED = Array.from({ length: 500 }, (_, number) => layouts.balanced(37 * number));
const TREES = {
  '20,000 files': { write: (at) => writeTree(at, 20_000, 10_000), edited: first },
  '50 files': { write: (at) => writeTree(at, 50, 4000), edited: first },
  'four 128 MB files': {
    write: (at) => [0, 1, 2, 3].forEach((n) => writeLargeFile(`${at}/${n}`, 128)),
    edited: '0',
  },
  'ten folders of 200 files': { write: (at) => writeTree(at, 200, 4000), edited: first, copies: 10 },
  'a flat folder of 20,000 files': {
    write: (at) => writeTree(at, 20_000, 2000, layouts.flat),
    edited: layouts.flat(0),
  },
  '10,000 files up to 40 folders deep': {
    write: (at) => writeTree(at, 10_000, 2000, layouts.deep),
    edited: layouts.deep(0),
  },
  "this project's node_modules": {
    write(at) {
      execFileSync('cp', ['-a', `${root}/node_modules/`, at]);
      // SyncedDirectory leaves these out, and rsync does not.
      execFileSync('find', [at, '(', '-name', '*.tfvars*', '-o', '-name', '*.tfstate*', ')', '-delete']);
    },
    edited: 'yaml/README.md',
  },
};

/** Each is `[step, tree, peers, options]`. */
const CASES = [
  ['First sync', '20,000 files', TAR, { rounds: 3 }],
  ['One edit', '20,000 files', TAR, { rounds: 11 }],
  ['No change', '20,000 files', TAR, { rounds: 11 }],
  ['500 edits in as many folders', '20,000 files', TAR],
  ['One edit, fresh checkout', '20,000 files', CHECKSUM],
  ['First sync', 'four 128 MB files', FILESET, { rounds: 3 }],
  ['One edit', 'four 128 MB files', FILESET, { rounds: 3 }],
  ['First sync', '50 files', FILESET],
  ['One edit', '50 files', { ...FILESET, ...TAR }],
  ['One edit', 'ten folders of 200 files', TAR],
  ...Object.keys(TREES)
    .slice(4)
    .flatMap((tree) => ['First sync', 'One edit'].map((step) => [step, tree, TAR, { rounds: 3 }])),
];

/** The suite `sync-variants`: other recipes, engines, languages and settings. */
export const VARIANTS = [
  [
    'One edit',
    '20,000 files',
    { ...FILESET, ...ARCHIVE, ...PROVISIONER },
    { rounds: 3, suffix: ', slower recipes' },
  ],
  ['One edit', '20,000 files', TAR, { engine: 'tofu', suffix: ', OpenTofu' }],
  ['One edit', '20,000 files', CHOWN, { props: OWNER_RULE, suffix: ', with an owner rule' }],
  ['One edit', '20,000 files', TAR, { adopts: true, suffix: ', already on the host' }],
  ['One edit', '20,000 files', TAR, { language: 'python', suffix: ', from Python' }],
  ['One edit', '20,000 files', TAR, { language: 'go', suffix: ', from Go' }],
  ['One edit, `cdktf deploy`', '20,000 files', TAR, { rounds: 3 }],
  ['Repeated synth', '20,000 files', ASSET, { rounds: 3 }],
];

/** What each step times, after a first sync unless it is `cold`. */
function steps(syncer, { sources, edited }) {
  const edit = (names = [edited]) => {
    edits++;
    for (const file of sources.flatMap((source) => names.map((name) => path.join(source, name)))) {
      const descriptor = fs.openSync(file, 'r+');
      fs.writeSync(descriptor, `${Date.now()}`, Math.floor(fs.statSync(file).size / 2));
      fs.closeSync(descriptor);
      // rsync would overlook two edits in one second.
      const { mtimeMs } = fs.statSync(file);
      fs.utimesSync(file, new Date(), new Date(mtimeMs + 1000 * edits));
    }
  };
  const deploy = { run: () => syncer.deploy(), after: () => syncer.check(edited) };
  const checkOut = () => {
    syncer.forgetStaging();
    execFileSync('find', [...sources, '-exec', 'touch', '{}', '+']);
  };
  return {
    'One edit': { ...deploy, before: edit },
    '500 edits in as many folders': { ...deploy, before: () => edit(SCATTERED), after: () => syncer.check() },
    'One edit, `cdktf deploy`': {
      ...deploy,
      before: edit,
      run: () => syncer.cdktf('deploy', '--auto-approve', '--skip-provider-lock'),
    },
    'One edit, fresh checkout': { ...deploy, before: () => (checkOut(), edit()) },
    'No change': { run: () => syncer.diff() },
    'Repeated synth': { run: () => syncer.synth(), cold: true },
    'First sync': {
      ...deploy,
      cold: true,
      before: () => (syncer.forgetHost(), syncer.forgetStaging()),
      after: () => syncer.check(),
    },
  };
}
let edits = 0;

export default (bench) => compareCases(bench, CASES);

export const compareCases = (bench, cases) =>
  withDistantHost(bench, async (host) => {
    const written = new Map();
    // Cases that follow one another on the same tree share their set-up.
    const syncers = new Map();
    let lastSetting;
    for (const [step, treeName, peers, options = {}] of cases) {
      const { engine, language, props, adopts, suffix = '', rounds } = options;
      const name = `${step}: ${treeName}${suffix}`;
      if (!bench.wants(name)) continue;
      const { write, edited, copies = 1 } = TREES[treeName];
      if (!written.has(treeName)) {
        const sources = Array.from({ length: copies }, (_, copy) =>
          path.join(bench.folder, `tree-${written.size}-${copy}`),
        );
        written.set(treeName, sources);
        sources.forEach((source) => write(source));
        await sleep(2200);
      }
      const sources = written.get(treeName);
      const app = await appIn(bench, language);
      if (lastSetting !== treeName + suffix) {
        execFileSync('rm', ['-rf', ...[...syncers.values()].flatMap(({ area, folder }) => [area, folder])]);
        syncers.clear();
        lastSetting = treeName + suffix;
      }
      const contenders = {};
      const baseline = language ? {} : bench.baseline;
      for (const [label, [way, settings]] of Object.entries({ ...OURS, ...peers, ...baseline })) {
        if (!syncers.has(label)) {
          syncers.set(
            label,
            await new Syncer(bench, host, sources, way, { ...settings, engine, app, props }).init(),
          );
        }
        const syncer = syncers.get(label);
        if (adopts) syncer.fillHost();
        const { before, ...rest } = steps(syncer, { sources, edited })[step];
        if (!rest.cold) await host.unhindered(() => syncer.deploy());
        // What the set-up left unwritten must not be flushed on a contender's time.
        contenders[label] = { ...rest, before: () => (before?.(), execFileSync('sync')) };
      }
      await bench.compare(name, contenders, { rounds });
    }
  });
