import * as fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { MIB, Runner } from './support/runner';
import { file, noise, serve } from './support/server';

// The kernel's own count, since the one that Node reports starts at the parent's.
const REPORT = `process.on('exit', () => console.error(require('node:fs').readFileSync('/proc/self/status', 'utf8')));`;

/** The runner's peak memory, in MiB. */
async function peakFor(name: string, body: Buffer, extract?: string): Promise<number> {
  const runner = new Runner();
  const report = `${runner.folder}/report.cjs`;
  fs.writeFileSync(report, REPORT);
  runner.env.NODE_OPTIONS = `--require ${JSON.stringify(report)}`;
  const { origin } = await serve({ [`/${name}`]: file(body) });
  const { status, stderr } = await runner.attempt({ url: `${origin}/${name}`, extract });
  expect(status).toBe(0);
  return Math.max(...stderr.match(/(?<=VmHWM:\s+)\d+/g).map(Number)) / 1024;
}

const tarOf = (content: Buffer) => {
  const archive = pack();
  archive.entry({ name: 'disk.img' }, content);
  archive.finalize();
  return buffer(archive);
};

test.each<[string, string | undefined, (content: Buffer) => Promise<Buffer>]>([
  ['disk.img', undefined, async (content) => content],
  ['disk.tar.gz', '*.img', async (content) => gzipSync(await tarOf(content), { level: 1 })],
])('%s with 256 MiB needs less than 150 MiB of memory', async (name, extract, publish) => {
  const body = await publish(Buffer.alloc(256 * MIB, noise(4096)));
  expect(await peakFor(name, body, extract)).toBeLessThan(150);
});
