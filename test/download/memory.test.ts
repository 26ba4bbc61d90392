import * as fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { MIB, Runner } from './support/runner';
import { file, noise, serve } from './support/server';

// The kernel's own count, since the one that Node reports starts at the parent's.
const REPORT = `process.on('exit', () => console.error(require('node:fs').readFileSync('/proc/self/status', 'utf8')));`;

/** The runner's peak memory, in MiB. */
async function peakFor(name: string, body: Buffer): Promise<number> {
  const runner = new Runner();
  const report = `${runner.folder}/report.cjs`;
  fs.writeFileSync(report, REPORT);
  runner.env.NODE_OPTIONS = `--require ${JSON.stringify(report)}`;
  const { origin } = await serve({ [`/${name}`]: file(body) });
  const { status, stderr } = await runner.attempt({ url: `${origin}/${name}` });
  expect(status).toBe(0);
  return Math.max(...stderr.match(/(?<=VmHWM:\s+)\d+/g).map(Number)) / 1024;
}

test.each<[string, (content: Buffer) => Buffer]>([
  ['disk.img', (content) => content],
  ['disk.img.gz', (content) => gzipSync(content, { level: 1 })],
])('a large %s needs little more memory than a small one', async (name, pack) => {
  const block = noise(4096);
  const peakAt = (mebibytes: number) => peakFor(name, pack(Buffer.alloc(mebibytes * MIB, block)));
  const growth = (await peakAt(256)) - (await peakAt(8));
  expect(growth).toBeLessThan(25);
});
