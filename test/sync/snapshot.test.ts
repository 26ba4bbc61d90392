import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { edit, perform } from './support/edits';
import { Site } from './support/site';
import { readTree } from './support/trees';

/** Moves the clock on, so that synth trusts the times of all that exists, once the disk's clock has ticked. */
async function letTimePass() {
  await sleep(20);
  const later = Date.now() + 3000;
  jest.spyOn(Date, 'now').mockReturnValue(later);
}

afterEach(() => jest.restoreAllMocks());

test('after any edits, staging the changes gives the same as staging everything', async () => {
  const rounds = fc.array(fc.array(edit, { maxLength: 5 }), { minLength: 8, maxLength: 8 });
  const property = fc.asyncProperty(rounds, async (history) => {
    const site = new Site(undefined, { anchor: '', 'b/a/b': 'deep' });
    const scratch = new Site(undefined);
    site.props = { exclude: ['/a/b/'] };
    scratch.props = { ...site.props, source: site.source };
    for (const edits of history) {
      for (const step of edits) perform(site.source, step);
      await letTimePass();
      fs.rmSync(scratch.stackFolder, { recursive: true, force: true });
      expect(site.stage().contentHash).toBe(scratch.stage().contentHash);
    }
    await site.sync();
    fs.rmSync(scratch.destination, { recursive: true, force: true });
    await scratch.sync();
    expect(readTree(site.destination)).toEqual(readTree(scratch.destination));
  });
  await fc.assert(property, { seed: 2027, numRuns: Number(process.env.PROPERTY_RUNS ?? 12) });
});

(process.getuid() === 0 ? test : test.skip)("another user's files are staged", async () => {
  const site = new Site(undefined, { first: 'one', second: 'two' });
  const { seteuid } = require('node:process');
  fs.mkdirSync(site.stackFolder, { recursive: true });
  execFileSync('chmod', ['-R', 'a+rwX', site.folder]);
  seteuid(65534);
  try {
    site.stage();
  } finally {
    seteuid(0);
  }
  execFileSync('chmod', ['-R', 'go-w', site.source]);
  await site.runStaged();
  site.expectEqual();
});
