import * as fs from 'node:fs';
import { startSshd } from '../support/sshd';
import { FAULTS, Interrupter } from './support/interrupt';
import { liveId, readRelease, releaseIds } from './support/releases';
import { Site } from './support/site';
import { readTree } from './support/trees';

// The full run is FAULT_POINTS=200, which the two groups share.
const POINTS = Math.ceil(Number(process.env.FAULT_POINTS ?? 12) / 2);
const points = Array.from({ length: POINTS }, (_, index) => ({
  fault: FAULTS[index % FAULTS.length],
  progress: (index + 0.7) / POINTS,
}));

let server, interrupter: Interrupter;
beforeAll(async () => {
  server = await startSshd();
  interrupter = await Interrupter.start(server);
});
afterAll(() => interrupter.stop());

/** Each site writes its own name into its foreign files, since all share one folder of saved copies. */
const saved = (site: Site) => Object.values(readTree(`${site.state}/saved`));

describe('with releases', () => {
  async function prepare(): Promise<Site> {
    const site = new Site(server, { edited: 'one', 'lib/same': 's', 'gone/f': 'g' });
    const releases = { keep: 1, shared: ['uploads/'] };
    site.props = {
      target: interrupter.target,
      releases,
      onChange: [`head edited >>${site.area}/log`],
      healthCheck: ['true'],
    };
    await site.sync();
    site.editOnHost({ 'current/lib/foreign': site.owner, 'current/uploads/photo': 'photo' });
    site.remove('gone');
    site.edit({ edited: 'two', 'new/f': 'n', 'uploads/seed/logo': 'logo' });
    site.takeLog();
    return site;
  }

  let tools: number;
  beforeAll(async () => (tools = await interrupter.measure(await prepare())));

  test.each(points)('$fault at $progress', async ({ fault, progress }) => {
    const site = await prepare();
    const before = readRelease(site);
    const unshared = Object.entries(readTree(site.source)).filter(([name]) => !name.startsWith('uploads'));
    const after = { ...Object.fromEntries(unshared), uploads: '-> ../../shared/uploads' };
    await interrupter.interrupt(site, fault, progress * tools);
    expect([before, after]).toContainEqual(readRelease(site));

    await site.sync();
    expect(readRelease(site)).toEqual(after);
    expect(site.takeLog()).toMatch(/two$/);
    expect(readTree(site.live('shared/uploads'))).toEqual({
      photo: '644 photo',
      seed: '755/',
      'seed/logo': '644 logo',
    });
    expect(saved(site)).toContain(`644 ${site.owner}`);
    expect(releaseIds(site)).toEqual([liveId(site)]);
    expect(fs.readdirSync(site.destination)).toEqual(['current', 'releases', 'shared']);
  });
});

describe('with purge and preserve', () => {
  async function prepare(): Promise<Site> {
    const site = new Site(server, { 'on/ours': 'one', 'on/local.ini': 'seed', 'left.ini': 'seed' });
    site.props = { target: interrupter.target, purge: ['on/*'], preserve: ['*.ini'], healthCheck: ['true'] };
    await site.sync();
    site.editOnHost({
      'on/local.ini': 'mine',
      'on/default': `${site.owner} a`,
      'on/old/f': `${site.owner} b`,
    });
    site.remove('left.ini');
    site.edit({ 'on/ours': 'two', 'new.ini': 'new' });
    return site;
  }

  let tools: number;
  beforeAll(async () => (tools = await interrupter.measure(await prepare())));

  test.each(points)('$fault at $progress', async ({ fault, progress }) => {
    const site = await prepare();
    const preserved = { 'on/local.ini': '644 mine', 'left.ini': '644 seed' };
    await interrupter.interrupt(site, fault, progress * tools);
    expect(readTree(site.destination)).toMatchObject(preserved);

    await site.sync();
    site.expectEqual(preserved);
    expect(saved(site)).toEqual(expect.arrayContaining([`644 ${site.owner} a`, `644 ${site.owner} b`]));
  });
});
