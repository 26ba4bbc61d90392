import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Target } from 'cdktf-groundwork';
import { Compressor } from '../../src/sync/transfer/compression';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { Site } from './support/site';
import { noise } from './support/trees';

const text = (size: number, seed = 0) => Buffer.from(noise(size / 2, seed).toString('hex'));

test.each([
  ['zstd', {}],
  ['gzip', { busybox: true }],
])('on a slow link, all of a long upload is compressed, with %s', async (codec, options) => {
  const server = await startSshd(options);
  const proxy = await new TcpProxy(server.port, { roundTripMs: 10, bitsPerSecond: 10e6 }).start();
  const site = new Site(server, { large: text(44e5), small: text(6e5, 1) });
  site.props = { target: Target.ssh({ ...server.login, port: proxy.port }) };
  if (codec === 'zstd') {
    const real = process.env.PATH.split(':').map((folder) => `${folder}/zstd`);
    fs.copyFileSync(real.find(fs.existsSync), `${server.folder}/zstd`);
    server.replaceTool('zstd', `[ $1 = -V ] || echo used >${site.area}/log; exec ${server.folder}/zstd "$@"`);
  }
  await site.sync().finally(() => proxy.stop());
  site.expectEqual();
  expect(proxy.bytesFromClients).toBeLessThan(0.6 * 5e6);
  expect(site.takeLog()).toBe(codec === 'zstd' ? 'used\n' : '');
});

test('compression eases off while it holds up the upload, and returns when the link does', async () => {
  const stream: any = { ask: async () => '' };
  const compressor = new Compressor(stream, 0);
  let now = 0;
  const clock = jest.spyOn(performance, 'now').mockImplementation(() => now);
  const receiptAfter = async (milliseconds: number) => {
    now += milliseconds;
    compressor.watchDelivery(stream, 1e6);
    await sleep(0);
  };
  /** Has 100 kB take this long. A gzip header says whether the fastest level was used. */
  const effortTaking = async (milliseconds: number) => {
    const packing = compressor.pack(text(1e5));
    await Promise.resolve().then().then();
    now += milliseconds;
    const { codec, payload } = await packing;
    return codec === 'raw' ? 'none' : { 0: 'hard', 4: 'fast' }[payload[8]];
  };

  expect(await effortTaking(5)).toBe('hard');
  await receiptAfter(0);
  await receiptAfter(10);
  expect(await effortTaking(2)).toBe('fast');
  expect(await effortTaking(0)).toBe('none');
  await receiptAfter(1000);
  expect(await effortTaking(5)).toBe('hard');
  expect((await compressor.pack(noise(1e5))).codec).toBe('raw');
  clock.mockRestore();
});
