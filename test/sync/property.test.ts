import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';
import { startSshd } from '../support/sshd';
import { edit, perform } from './support/edits';
import { liveId, readRelease, releaseIds } from './support/releases';
import { Site } from './support/site';
import { readTree } from './support/trees';

// Random links mostly dangle, and each synth would warn of that.
beforeAll(() => jest.spyOn(console, 'warn').mockImplementation(() => {}));

test.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])(
  'on %s tools, after any edits the host equals the source, and foreign files are intact',
  async (_, options) => {
    const server = await startSshd(options);
    const rounds = fc.array(fc.array(edit, { minLength: 4, maxLength: 14 }), { minLength: 5, maxLength: 5 });
    const property = fc.asyncProperty(rounds, async (history) => {
      const site = new Site(server, { anchor: '' });
      await site.sync();
      let foreignFiles = 0;
      for (const edits of history) {
        const placed = readTree(site.source);
        for (const step of edits) {
          const folder = path.dirname(step.at);
          const isRealFolder = folder === '.' || readTree(site.destination)[folder]?.endsWith('/');
          if (step.side === 'source') perform(site.source, step);
          // Others edit only our files and links, and add files under names of their own.
          if (step.side === 'host' && placed[step.at]?.endsWith('/') === false && step.action !== 'folder')
            perform(site.destination, step);
          if (step.side === 'foreign' && isRealFolder)
            site.editOnHost({ [`${folder}/foreign${++foreignFiles}`]: 'foreign' });
        }
        site.handOver();
        const foreign = Object.keys(readTree(site.destination)).filter((name) => /foreign\d+$/.test(name));
        const { output } = await site.sync();

        // A foreign file stays, with its folders, unless one of them had to make way. Then it is saved.
        const expected = readTree(site.source);
        const folders = (name) =>
          name.includes('/') ? [path.dirname(name), ...folders(path.dirname(name))] : [];
        for (const name of foreign) {
          if (folders(name).some((folder) => expected[folder]?.endsWith('/') === false)) {
            expect(readTree(/did not place in (\S+):/.exec(output)[1])[name]).toBe('644 foreign');
          } else {
            Object.assign(expected, Object.fromEntries(folders(name).map((up) => [up, '755/'])), {
              [name]: '644 foreign',
            });
          }
        }
        expect(readTree(site.destination)).toEqual(expected);
      }
    });
    await fc.assert(property, {
      seed: 2027,
      numRuns: Number(process.env.PROPERTY_RUNS ?? 4),
      endOnFailure: true,
    });
  },
  3_600_000,
);

const RUNS = { seed: 2027, numRuns: Number(process.env.PROPERTY_RUNS ?? 2), endOnFailure: true };
const TOOLS = [
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
] as const;
const edits = fc.array(edit, { minLength: 3, maxLength: 10 });
const isFile = (description?: string) => description?.endsWith('/') === false;

test.each(TOOLS)(
  'on %s tools, the live release equals the source, kept ones never change, and foreign files are not lost',
  async (_, options) => {
    const server = await startSshd(options);
    const round = fc.record({ edits, outcome: fc.constantFrom('passes', 'passes', 'fails', 'is reverted') });
    const property = fc.asyncProperty(fc.array(round, { minLength: 6, maxLength: 6 }), async (history) => {
      const site = new Site(server, { anchor: '' });
      const verify = [`test ! -e ${site.area}/broken`];
      site.props = { releases: { keep: 2, shared: ['data/'] }, verify };
      await site.sync();
      const foreign: string[] = [];
      const snapshot = () => new Map(releaseIds(site).map((id) => [id, readRelease(site, id)]));
      const ours = (tree) =>
        Object.fromEntries(Object.entries(tree).filter(([name]) => !/foreign\d+$/.test(name)));

      const deploy = async (isBroken: boolean) => {
        const [before, wasLive] = [snapshot(), liveId(site)];
        if (isBroken) fs.writeFileSync(`${site.area}/broken`, '');
        const { status } = await site.trySync();
        fs.rmSync(`${site.area}/broken`, { force: true });
        for (const [id, tree] of snapshot()) expect(tree).toEqual(before.get(id) ?? tree);
        if (isBroken && status !== 0) return expect(liveId(site)).toBe(wasLive);
        expect(ours(readRelease(site))).toEqual({ ...readTree(site.source), data: '-> ../../shared/data' });
        expect(releaseIds(site).length).toBeLessThanOrEqual(2);
      };

      for (const { edits, outcome } of history) {
        execFileSync('cp', ['-a', site.source, `${site.source}.before`]);
        for (const step of edits) {
          const live = readRelease(site);
          const folder = path.dirname(step.at);
          if (step.side === 'source') perform(site.source, step);
          if (step.side === 'host' && isFile(live[step.at]) && step.action !== 'folder') {
            perform(site.live(`releases/${liveId(site)}`), step);
          }
          if (step.side === 'foreign' && (folder === '.' || live[folder]?.endsWith('/'))) {
            const text = `${site.owner} ${foreign.length}`;
            const name = `foreign${foreign.push(`644 ${text}`)}`;
            site.editOnHost({ [`current/${folder}/${name}`]: text, [`current/data/${name}`]: 'shared' });
          }
        }
        site.handOver();
        await deploy(outcome === 'fails');
        if (outcome === 'is reverted') {
          fs.rmSync(site.source, { recursive: true });
          fs.renameSync(`${site.source}.before`, site.source);
          await deploy(false);
        }
        fs.rmSync(`${site.source}.before`, { recursive: true, force: true });
      }
      expect(fs.readdirSync(site.live('shared/data'))).toHaveLength(foreign.length);
      const everywhere = [site.destination, site.state].flatMap((root) => Object.values(readTree(root)));
      expect(everywhere).toEqual(expect.arrayContaining(foreign));
    });
    await fc.assert(property, RUNS);
  },
  3_600_000,
);

test.each(TOOLS)(
  'on %s tools, under purge the host holds only the source and what is preserved, and the rest is saved',
  async (_, options) => {
    const server = await startSshd(options);
    const property = fc.asyncProperty(fc.array(edits, { minLength: 6, maxLength: 6 }), async (history) => {
      const site = new Site(server, { anchor: '' });
      site.props = { purge: ['*'], preserve: ['*.ini'] };
      await site.sync();
      const foreign: string[] = [];
      for (const steps of history) {
        for (const step of steps) {
          const root = step.side === 'source' ? site.source : site.destination;
          // Preserved files lie in a folder of their own, which no edit replaces.
          const at = step.text === 'longer' ? `conf/${path.basename(step.at)}.ini` : step.at;
          const text = `${site.owner} ${foreign.length}`;
          if (at !== step.at)
            perform(root, {
              ...step,
              at,
              action: step.action === 'remove' ? 'remove' : 'write',
              text: step.side,
            });
          else if (step.side !== 'foreign') perform(root, step);
          else perform(root, { action: 'write', at: `${at}.${foreign.push(`644 ${text}`)}`, text });
        }
        // A sync refuses to replace a foreign link with a folder, and asks for this.
        const source = readTree(site.source);
        for (const [name, text] of Object.entries(readTree(site.destination))) {
          if (text.startsWith('->') && source[name]?.endsWith('/')) fs.unlinkSync(site.live(name));
        }
        site.handOver();
        const before = Object.entries(readTree(site.destination));
        await site.sync();

        const preserved = Object.fromEntries(before.filter(([name]) => name.endsWith('.ini')));
        site.expectEqual({ ...(Object.keys(preserved).length > 0 && { conf: '755/' }), ...preserved });
        const purged = before.map(([, text]) => text).filter((text) => foreign.includes(text));
        expect(Object.values(readTree(site.state))).toEqual(expect.arrayContaining(purged));
      }
    });
    await fc.assert(property, RUNS);
  },
  3_600_000,
);
