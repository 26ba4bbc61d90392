import * as fs from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';
import { startSshd } from '../support/sshd';
import { Site } from './support/site';
import { noise, readTree } from './support/trees';

// `a` and `a/b` take each other's place, so that originals also stand in the way of their copies.
const NAMES = ['a', 'a/b', 'c.1.js', 'c.2.js', "d/e'\n", '-f\\'];
const ACTIONS = ['write', 'splice', 'splice', 'splice', 'copy', 'move', 'join', 'chmod', 'edit on host'];

const step = fc.record({
  action: fc.constantFrom(...ACTIONS),
  from: fc.nat(99),
  to: fc.constantFrom(...NAMES),
  seed: fc.nat(255),
  size: fc.constantFrom(0, 700, 40_000, 262_144, 400_001),
});

function put(site: Site, name: string, bytes: Buffer) {
  const parent = path.join(site.source, path.dirname(name));
  if (fs.statSync(parent, { throwIfNoEntry: false })?.isFile()) fs.rmSync(parent);
  fs.rmSync(path.join(site.source, name), { recursive: true, force: true });
  site.edit({ [name]: bytes });
}

function perform(site: Site, { action, from, to, seed, size }) {
  const filesIn = (root: string) => NAMES.filter((name) => /^\d+ /.test(readTree(root)[name]));
  const present = filesIn(site.source);
  const name = present[from % present.length];
  const bytes = fs.readFileSync(path.join(site.source, name));
  const at = Math.floor((bytes.length * seed) / 255);
  const spliced = Buffer.concat([bytes.subarray(0, at), noise(seed, seed), bytes.subarray(at + from * 50)]);
  if (action === 'write') put(site, to, noise(size, seed));
  if (action === 'splice') put(site, from % 2 ? name : to, spliced);
  if (action === 'move') site.remove(name);
  if (action === 'move' || action === 'copy') put(site, to, bytes);
  if (action === 'join') put(site, to, Buffer.concat([bytes.subarray(at), noise(size, seed), bytes]));
  if (action === 'chmod') fs.chmodSync(path.join(site.source, name), seed % 2 ? 0o400 : 0o755);
  if (action === 'edit on host' && filesIn(site.destination).includes(name)) {
    fs.chmodSync(site.live(name), 0o600);
    fs.writeFileSync(site.live(name), 'by hand', { flag: 'r+' });
  }
}

test.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])(
  'on %s tools, however content moves between files, the host builds each one right at the first try',
  async (_, options) => {
    const server = await startSshd(options);
    const rounds = fc.array(fc.array(step, { minLength: 3, maxLength: 7 }), { minLength: 4, maxLength: 4 });
    let sparingSyncs = 0;
    const property = fc.asyncProperty(rounds, async (history) => {
      const site = new Site(server, { a: noise(3e5, 1), 'c.1.js': noise(5e5, 2), '-f\\': noise(4e5, 3) });
      await site.sync();
      for (const steps of history) {
        for (const each of steps) perform(site, each);
        const { output } = await site.sync();
        site.expectEqual();
        expect(output).not.toContain('could not build');
        const total = /Sending \d+ files?, (.*)\./.exec(output)?.[1];
        if (total && !output.includes(`${total} sent`)) sparingSyncs++;
      }
    });
    await fc.assert(property, {
      seed: 19,
      numRuns: Number(process.env.PROPERTY_RUNS ?? 3),
      endOnFailure: true,
    });
    expect(sparingSyncs).toBeGreaterThan(5);
  },
  3_600_000,
);
