import * as path from 'node:path';
import fc from 'fast-check';
import { startSshd } from '../support/sshd';
import { edit, perform } from './support/edits';
import { Site } from './support/site';
import { readTree } from './support/trees';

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
