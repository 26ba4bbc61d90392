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
  const proxy = await new TcpProxy(server.port, { roundTripMs: 10, bitsPerSecond: 30e6 }).start();
  const site = new Site(server, { large: text(7e6), small: text(1e6, 1) });
  site.props = { target: Target.ssh({ ...server.login, port: proxy.port }) };
  if (codec === 'zstd') {
    const real = process.env.PATH.split(':').map((folder) => `${folder}/zstd`);
    fs.copyFileSync(real.find(fs.existsSync), `${server.folder}/zstd`);
    server.replaceTool('zstd', `echo used >${site.area}/log; exec ${server.folder}/zstd "$@"`);
  }
  await site.sync().finally(() => proxy.stop());
  site.expectEqual();
  expect(proxy.bytesFromClients).toBeLessThan(0.6 * 8e6);
  expect(site.takeLog()).toBe(codec === 'zstd' ? 'used\n' : '');
});

test('compression stops when receipts show a fast link, and starts again when it slows down', async () => {
  const stream: any = { ask: async () => '' };
  const compressor = new Compressor(stream, 0);
  const codec = async () => (await compressor.pack(text(1e5))).codec;
  expect(await codec()).toBe('gzip');
  expect((await compressor.pack(noise(1e5))).codec).toBe('raw');

  const clock = jest.spyOn(performance, 'now');
  const receiptAt = async (time: number) => {
    clock.mockReturnValue(time);
    compressor.watchDelivery(stream, { codec: 'raw', payload: Buffer.alloc(1e6) });
    await sleep(0);
  };
  await receiptAt(0);
  await receiptAt(10);
  expect(await codec()).toBe('raw');
  await receiptAt(1000);
  expect(await codec()).toBe('gzip');
  clock.mockRestore();
});
