import { once } from 'node:events';
import * as fs from 'node:fs';
import { Target } from 'cdktf-groundwork';
import fc from 'fast-check';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { RemovableSite } from './support/removable-site';
import { noise, readTree } from './support/trees';
import { Tripwire } from './support/tripwire';
import { until } from './support/wait';

// The full run is FAULT_POINTS=200. Each point lies in its own part of the work, at a seeded place.
const POINTS = Number(process.env.FAULT_POINTS ?? 18);
const FAULTS = [
  'kill the runner',
  'kill the host script',
  'cut the connection',
  'fail a tool',
  'cut mid-stream',
];
const WORKS = ['sync', 'rollback', 'clean-up'];
const HOSTS = { GNU: {}, BusyBox: { busybox: true } };
const FOREIGN = { foreign: '644 foreign', 'dir/foreign': '644 foreign' };

const points = fc
  .sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed: 6, numRuns: POINTS })
  .map((offset, index) => {
    const work = WORKS[index % WORKS.length];
    const fault = FAULTS[index % FAULTS.length];
    return {
      tools: Object.keys(HOSTS)[index % 2],
      work,
      // A clean-up uploads nothing.
      fault: work === 'clean-up' && fault === 'cut mid-stream' ? 'fail a tool' : fault,
      progress: (index + offset / 1000) / POINTS,
    };
  });

describe.each(Object.keys(HOSTS))('on %s tools', (tools) => {
  let server, proxy, tripwire;
  /** What each kind of work takes when nothing interrupts it. */
  const whole = {};

  async function prepare(work: string): Promise<RemovableSite> {
    const large = noise(5e6);
    const kept = { same: 's', mode: 'm', edited: 'one', 'dir/edited': 'one', large };
    const site = new RemovableSite(server, { ...kept, 'gone/f': 'g', 'to-file/f': 'f', 'to-folder': 'f' });
    // Only the shell's own commands, which the tripwire cannot fail.
    const version = 'read -r version <edited || :';
    site.props = {
      target: Target.ssh({ ...server.login, port: proxy.port }),
      validate: ['test -e same'],
      onChange: [`${version}; echo "$version" >>../log`],
      healthCheck: [`${version}; [ "$version" != bad ]`],
      healthCheckAttempts: 1,
    };
    await site.sync();
    site.takeLog();
    const precious = work === 'clean-up' ? 'edited' : 'taken';
    site.editOnHost({ foreign: 'foreign', 'dir/foreign': 'foreign', [precious]: `foreign to ${site.owner}` });
    if (work === 'clean-up') return site;

    site.remove('gone', 'to-file', 'to-folder');
    site.edit({
      edited: work === 'rollback' ? 'bad' : 'two',
      'dir/edited': 'two',
      'new/deep/f': 'n',
      taken: 'ours',
      'to-file': 'f',
      'to-folder/f': 'f',
    });
    site.edit({ large: Buffer.concat([Buffer.from('shifted'), large]), 'new/bulk': noise(6e5, 1) });
    fs.chmodSync(`${site.source}/mode`, 0o600);
    return site;
  }

  const start = (site: RemovableSite, work: string) =>
    work === 'clean-up' ? site.startCleanUp() : site.startSync();

  beforeAll(async () => {
    server = await startSshd(HOSTS[tools]);
    proxy = await new TcpProxy(server.port).start();
    tripwire = new Tripwire(server);
    for (const work of WORKS) {
      const site = await prepare(work);
      const before = { tools: tripwire.count, bytes: proxy.bytesFromClients };
      const [status] = await once(start(site, work), 'exit');
      expect(status).toBe(work === 'rollback' ? 1 : 0);
      whole[work] = { tools: tripwire.count - before.tools, bytes: proxy.bytesFromClients - before.bytes };
    }
  }, 600_000);
  afterAll(() => proxy.stop());

  /** Resolves to the runner's exit status, once the host has come to rest too. */
  async function interrupt(site: RemovableSite, { work, fault, progress }): Promise<number | null> {
    const point = 1 + Math.floor(progress * whole[work].tools);
    if (fault === 'cut mid-stream') proxy.bytesUntilCut = 30_000 + progress * (whole[work].bytes - 40_000);
    else tripwire.arm(point, fault === 'fail a tool' ? 'fail' : 'hold');

    const runner = start(site, work);
    const ended = once(runner, 'exit');
    if (fault !== 'cut mid-stream') {
      await until(() => tripwire.isTripped);
      if (fault === 'kill the runner') runner.kill('SIGKILL');
      if (fault === 'cut the connection') proxy.cut();
      if (fault === 'kill the host script') process.kill(tripwire.session, 'SIGKILL');
      if (fault === 'fail a tool') await ended;
      tripwire.release();
    }
    const [status] = await ended;
    expect(proxy.bytesUntilCut).toBe(Infinity);
    await until(() => !tripwire.isSessionAlive);
    return status;
  }

  test.each(points.filter((point) => point.tools === tools))('$work: $fault at $progress', async (point) => {
    const { work, fault } = point;
    const site = await prepare(work);
    const before = readTree(site.destination);
    const after =
      work === 'clean-up' ? { dir: '755/', ...FOREIGN } : { ...readTree(site.source), ...FOREIGN };
    const status = await interrupt(site, point);

    const isStaged = ([name]) => name.startsWith('.groundwork-');
    const now = Object.fromEntries(
      Object.entries(readTree(site.destination)).filter((entry) => !isStaged(entry)),
    );
    for (const name of new Set([...Object.keys(before), ...Object.keys(now)])) {
      // Between a file and a folder of the same name there is a moment with neither.
      if (name.startsWith('to-') && !now[name]) continue;
      expect([name, [before[name], after[name]]]).toEqual([name, expect.arrayContaining([now[name]])]);
    }
    if (status === 0) expect([work, now]).toEqual([expect.not.stringMatching('rollback'), after]);
    // A host that is left to itself ends with the tree that passed its check, or with the one before.
    const couldFinish = fault !== 'kill the host script' && !(work === 'rollback' && fault === 'fail a tool');
    if (couldFinish && work === 'rollback') expect(now).toEqual(before);
    if (couldFinish && work === 'sync') expect([before, after]).toContainEqual(now);

    if (work === 'clean-up') {
      expect((await site.tryCleanUp()).status).toBe(0);
      expect(readTree(site.destination)).toEqual(after);
    } else {
      if (work === 'rollback') {
        expect((await site.trySync()).output).toContain('The previous files are back');
        expect(readTree(site.destination)).toEqual(before);
        site.edit({ edited: 'two' });
      }
      await site.sync();
      site.expectEqual(FOREIGN);
      expect(site.takeLog()).toContain('two');
      expect(fs.readdirSync(site.claim)).not.toContain('rollback');
    }
    expect(Object.values(readTree(`${site.state}/saved`))).toContain(`644 foreign to ${site.owner}`);
    await until(() => !tripwire.isSessionAlive);
    expect(fs.readdirSync(`${site.state}/work`)).toEqual([]);
    fs.rmSync(site.area, { recursive: true });
    fs.rmSync(site.folder, { recursive: true });
  });
});
