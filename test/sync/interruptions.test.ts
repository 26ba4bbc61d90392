import { once } from 'node:events';
import * as fs from 'node:fs';
import { Target } from 'cdktf-groundwork';
import fc from 'fast-check';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { Site } from './support/site';
import { noise, readTree } from './support/trees';
import { Tripwire } from './support/tripwire';
import { until } from './support/wait';

// The full run is FAULT_POINTS=200. Each point lies in its own part of the sync, at a seeded place.
const POINTS = Number(process.env.FAULT_POINTS ?? 12);
const FAULTS = ['kill the runner', 'kill the host script', 'cut the connection', 'cut mid-stream'];
const points = fc
  .sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed: 6, numRuns: POINTS })
  .map((offset, index) => ({
    fault: FAULTS[index % FAULTS.length],
    progress: (index + offset / 1000) / POINTS,
  }));

let server, proxy, tripwire, whole;

async function prepare(): Promise<Site> {
  const large = noise(5e6);
  const kept = { same: 's', mode: 'm', edited: 'one', 'dir/edited': 'one', large };
  const site = new Site(server, { ...kept, 'gone/f': 'g', 'to-file/f': 'f', 'to-folder': 'f' });
  site.props = {
    target: Target.ssh({ ...server.login, port: proxy.port }),
    validate: ['test -e same'],
    onChange: ['echo "$(head edited)" >>../log'],
    healthCheck: ['true'],
  };
  await site.sync();
  site.editOnHost({ foreign: 'foreign', 'dir/foreign': 'foreign', taken: `foreign to ${site.owner}` });
  site.remove('gone', 'to-file', 'to-folder');
  site.edit({
    edited: 'two',
    'dir/edited': 'two',
    'new/deep/f': 'n',
    taken: 'ours',
    'to-file': 'f',
    'to-folder/f': 'f',
  });
  site.edit({ large: Buffer.concat([Buffer.from('shifted'), large]), 'new/bulk': noise(6e5, 1) });
  fs.chmodSync(`${site.source}/mode`, 0o600);
  site.takeLog();
  return site;
}

beforeAll(async () => {
  server = await startSshd();
  proxy = await new TcpProxy(server.port).start();
  tripwire = new Tripwire(server);
  const site = await prepare();
  const before = { tools: tripwire.count, bytes: proxy.bytesFromClients };
  await site.sync();
  whole = { tools: tripwire.count - before.tools, bytes: proxy.bytesFromClients - before.bytes };
});
afterAll(() => proxy.stop());

const sessions = (site: Site) => fs.readdirSync(`${site.state}/work`);

test.each(points)('$fault at $progress', async ({ fault, progress }) => {
  const site = await prepare();
  const foreign = { foreign: '644 foreign', 'dir/foreign': '644 foreign' };
  const [before, after] = [readTree(site.destination), { ...readTree(site.source), ...foreign }];
  if (fault === 'cut mid-stream') proxy.bytesUntilCut = 20_000 + progress * (whole.bytes - 30_000);
  else tripwire.arm(1 + Math.floor(progress * whole.tools));

  const runner = site.startSync();
  const ended = once(runner, 'exit');
  if (fault !== 'cut mid-stream') {
    await until(() => tripwire.isTripped);
    if (fault === 'kill the runner') runner.kill('SIGKILL');
    if (fault === 'cut the connection') proxy.cut();
    if (fault === 'kill the host script') process.kill(tripwire.session, 'SIGKILL');
    tripwire.release();
  }
  await ended;
  expect(proxy.bytesUntilCut).toBe(Infinity);
  await until(() => !tripwire.isSessionAlive);

  const now = readTree(site.destination);
  for (const name of new Set([...Object.keys(before), ...Object.keys(now)])) {
    // Between a file and a folder of the same name there is a moment with neither.
    if (name.startsWith('.groundwork-') || (name.startsWith('to-') && !now[name])) continue;
    expect([name, [before[name], after[name]]]).toEqual([name, expect.arrayContaining([now[name]])]);
  }

  await site.sync();
  expect(readTree(site.destination)).toEqual(after);
  expect(site.takeLog()).toContain('two');
  expect(Object.values(readTree(`${site.state}/saved`))).toContain(before.taken);
  expect(sessions(site)).toEqual([]);
  expect(fs.readdirSync(site.claim).sort()).toEqual([
    'blocks',
    'head',
    'manifest',
    'notes',
    'paths1',
    'paths2',
    'seen1',
    'seen2',
  ]);
  fs.rmSync(site.area, { recursive: true });
  fs.rmSync(site.folder, { recursive: true });
});
