import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { writeFiles } from '../support/files';
import { testWithMounts, withSmallDisk } from '../support/small-disk';
import { MIB, Runner } from './support/runner';
import { file, noise, serve, sha256 } from './support/server';

let runner: Runner;

beforeEach(() => void (runner = new Runner()));

test('a file that cannot fit is refused before it arrives', async () => {
  const { origin } = await serve({
    '/huge.img': (_, response) => response.writeHead(200, { 'content-length': 2 ** 50 }).write('start'),
  });
  expect(await runner.error({ url: `${origin}/huge.img` })).toMatch(/is full: 1024.0 TiB are needed/);
});

test('a cacheDirectory that is a file is named', async () => {
  const { origin } = await serve({});
  writeFiles(runner.folder, { taken: '' });
  expect(await runner.error({ url: origin, cacheDirectory: 'taken' })).toMatch(/Cannot write to .*taken/);
});

const large = Buffer.alloc(2 * MIB, 'large');

testWithMounts.each([
  [
    'unsized.img',
    () => (_, response) => response.writeHead(200, { 'transfer-encoding': 'chunked' }).end(large),
  ],
  ['disk.img.gz', () => gzipSync(large)],
  ['disk.img.xz', () => execFileSync('xz', { input: large })],
])('a cache that %s fills up is named, and gets its room back', async (name, route) => {
  const { origin } = await serve({ [`/${name}`]: route() });
  await withSmallDisk(runner.cache, async () => {
    expect(await runner.error({ url: `${origin}/${name}` })).toContain(`${runner.cache} is full: ENOSPC`);
    expect(fs.readdirSync(runner.cache)).toEqual([]);
  });
});

testWithMounts('a download that another writer crowds out succeeds once there is room', async () => {
  const image = noise(0.75 * MIB);
  const other = path.join(runner.cache, 'other');
  const crowd = (response, body: Buffer) => {
    response.write(body.subarray(0, 1000));
    const watch = setInterval(() => {
      if (runner.cached('progress.json').length === 0) return;
      clearInterval(watch);
      fs.writeFileSync(other, image);
      response.end(body.subarray(1000));
    }, 20);
  };
  const { origin, routes, ranges } = await serve({ '/disk.img': file(image, { send: crowd }) });
  const url = `${origin}/disk.img`;
  await withSmallDisk(runner.cache, async () => {
    expect(await runner.error({ url })).toContain('is full: ENOSPC');
    fs.rmSync(other);
    routes['/disk.img'] = image;
    expect(await runner.digest({ url })).toBe(sha256(image));
    expect(ranges()).toEqual(['bytes=0-', expect.stringMatching(/^bytes=[1-9]/)]);
  });
});

testWithMounts("a stack's disk that cannot take the copy is named, and keeps no part of it", async () => {
  const { origin } = await serve({ '/disk.img': large });
  const stack = path.join(runner.folder, 'stack-0');
  await withSmallDisk(stack, async () => {
    expect(await runner.error({ url: `${origin}/disk.img` })).toMatch(/stack-0.* is full: ENOSPC/);
    expect(fs.readdirSync(stack, { recursive: true })).toEqual(['identity']);
  });
});
