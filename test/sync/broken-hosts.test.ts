// Whatever fails on the host, nothing is lost, and what the runner says is true.
import * as fs from 'node:fs';
import { Result } from '../support/run';
import { testWithMounts, withSmallDisk } from '../support/small-disk';
import { startSshd } from '../support/sshd';
import { RemovableSite } from './support/removable-site';
import { readTree } from './support/trees';

const TOOLS = [
  ...['awk', 'cat', 'chmod', 'date', 'dd', 'find', 'gzip', 'id', 'mkdir', 'mv', 'readlink', 'rm', 'rmdir'],
  ...['sha256sum', 'sleep', 'stat', 'sync', 'tail', 'tar', 'tee', 'touch', 'tr', 'xargs'],
];
const BLOCK = 4096;
const FOREIGN = { foreign: '644 theirs 1' };
const PRECIOUS = ['644 theirs 2', '644 theirs 3', '644 theirs 4'];

const withoutStages = (tree) =>
  Object.fromEntries(Object.entries(tree).filter(([name]) => !name.startsWith('.groundwork-')));

/** A deployed site with a change pending, which overwrites foreign and edited files. */
async function prepare(server): Promise<RemovableSite> {
  const site = new RemovableSite(server, { version: 'good', edited: 'one', 'gone/f': 'g', 'to-file/f': 'f' });
  fs.symlinkSync('version', `${site.source}/link`);
  site.props = { healthCheck: ['read -r version <version || [ "$version" != bad ]'], healthCheckAttempts: 1 };
  await site.sync();
  site.editOnHost({
    foreign: 'theirs 1',
    taken: 'theirs 2',
    edited: 'theirs 3',
    'to-file/other': 'theirs 4',
  });
  site.remove('gone', 'to-file', 'link');
  site.edit({ edited: 'two', taken: 'ours', 'to-file': 'f', 'new/f': 'n' });
  fs.rmSync(`${site.state}/saved`, { recursive: true, force: true });
  return site;
}

function expectNothingLost(site: RemovableSite): void {
  const folders = [site.destination, `${site.state}/saved`].filter(fs.existsSync);
  const kept = folders.flatMap((folder) => Object.values(readTree(folder)));
  expect(kept).toEqual(expect.arrayContaining(PRECIOUS));
  expect(readTree(site.destination)).toMatchObject(FOREIGN);
}

/** Runs a deploy that fails its check, one that passes it, and a destroy. Resolves to their exit statuses. */
async function deployAndDestroy(
  site: RemovableSite,
  underFault: (step: () => Promise<Result>) => Promise<Result>,
) {
  const before = readTree(site.destination);
  site.edit({ version: 'bad' });
  const bad = await underFault(() => site.trySync());
  expect(bad.status).toBe(1);
  expectNothingLost(site);
  if (!/rollback failed|tries to roll back/.test(bad.output)) {
    expect(withoutStages(readTree(site.destination))).toEqual(before);
  }

  site.edit({ version: 'better' });
  const good = await underFault(() => site.trySync());
  expectNothingLost(site);
  if (good.status !== 0) await site.sync();
  site.expectEqual(FOREIGN);

  const destroy = await underFault(() => site.tryCleanUp());
  if (destroy.status !== 0) expect((await site.tryCleanUp()).status).toBe(0);
  expect(readTree(site.destination)).toEqual(FOREIGN);
  expectNothingLost(site);
  return {
    isRolledBack: bad.output.includes('previous files are back'),
    statuses: [good.status, destroy.status],
  };
}

describe.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])('on %s tools', (_, options) => {
  let server;
  beforeAll(async () => (server = await startSshd(options)));

  test.each(TOOLS)('a broken %s', async (tool) => {
    await deployAndDestroy(await prepare(server), (step) => {
      const restore = server.replaceTool(tool, `echo ${tool} is broken >&2; exit 1`);
      return step().finally(restore);
    });
  });

  testWithMounts(
    'a state disk with each number of free blocks',
    async () => {
      const own = await startSshd(options);
      const step = Number(process.env.FREE_BLOCKS_STEP ?? 8);
      const outcomes = [];
      for (
        let free = 0;
        !outcomes.at(-1)?.isRolledBack || outcomes.at(-1).statuses.includes(1);
        free += step
      ) {
        const use = async () => {
          const outcome = await deployAndDestroy(await prepare(own), (run) => {
            const { bavail, bsize } = fs.statfsSync(own.home);
            fs.writeFileSync(`${own.home}/filler`, Buffer.alloc(bavail * bsize - free * BLOCK));
            return run().finally(() => fs.rmSync(`${own.home}/filler`));
          });
          outcomes.push(outcome);
        };
        await withSmallDisk(own.home, use, own.uid);
      }
      expect(outcomes[0]).toEqual({ isRolledBack: false, statuses: [1, 1] });
    },
    3_600_000,
  );

  testWithMounts('a hook that fills the state disk does not keep the rollback from happening', async () => {
    const own = await startSshd(options);
    const use = async () => {
      const site = await prepare(own);
      const before = readTree(site.destination);
      site.edit({ version: 'bad' });
      const fills = `! grep -q bad version || cat /dev/zero >${own.home}/filler || :`;
      site.props = { ...site.props, onChange: ['head -c 5000000 /dev/zero | tr "\\0" x', fills] };
      expect((await site.trySync()).output).toContain(
        'The previous files are back, and the host is healthy again',
      );
      expect(readTree(site.destination)).toEqual(before);
      fs.rmSync(`${own.home}/filler`);
      site.edit({ version: 'better' });
      await site.sync();
      site.expectEqual(FOREIGN);
    };
    await withSmallDisk(own.home, use, own.uid);
  });
});

test('a destroy fails if the manifest is damaged', async () => {
  const site = new RemovableSite(undefined);
  await site.sync();
  fs.writeFileSync(`${site.claim}/manifest`, 'garbage\n');
  const { status, output } = await site.tryCleanUp();
  expect([status, output]).toEqual([1, expect.stringMatching(/is damaged[^]*To leave its files there/)]);
});
