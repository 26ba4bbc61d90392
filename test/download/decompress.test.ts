import { execFileSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { temporaryFolder } from '../support/files';
import { toolPath } from '../support/tools';
import { MIB, pinned, Runner } from './support/runner';
import { noise, serve, sha256 } from './support/server';

const halves = [
  Buffer.concat([Buffer.alloc(MIB), noise(100_000)]),
  Buffer.concat([noise(999), Buffer.alloc(MIB)]),
];
const disk = Buffer.concat(halves);
const pack = (program: string) => (input: Buffer) =>
  execFileSync(program, ['-c'], { input, env: { PATH: toolPath } });
const packers = {
  gz: (input: Buffer) => gzipSync(input),
  xz: pack('xz'),
  zst: pack('zstd'),
  bz2: pack('bzip2'),
};

describe.each(Object.entries(packers))('.%s', (suffix, packer) => {
  // Two streams in one file, as parallel compressors write.
  const packed = Buffer.concat(halves.map(packer));

  test('is verified as published, then unpacked unless it is to be kept', async () => {
    const { origin } = await serve({ [`/disk.raw.${suffix}`]: packed });
    const runner = new Runner();
    const request = { url: `${origin}/disk.raw.${suffix}?v=1`, checksum: pinned(packed) };
    expect(await runner.digest(request)).toBe(sha256(disk));
    expect(await runner.digest({ ...request, keepCompressed: true })).toBe(sha256(packed));
  });

  test('is refused when it is cut short, damaged or not packed at all', async () => {
    const damaged = Buffer.from(packed);
    damaged[50_000] ^= 1;
    const { origin } = await serve({
      '/cut': packed.subarray(0, 50_000),
      '/damaged': damaged,
      '/plain': 'plain text',
    });
    const runner = new Runner();
    for (const name of ['cut', 'damaged', 'plain']) {
      const message = await runner.error({ url: `${origin}/${name}`, remoteFileName: `disk.${suffix}` });
      expect(message).toContain(`not a valid .${suffix} file`);
    }
    expect(runner.cached('unpacked')).toEqual([]);
  });
});

test('a missing decompressor is named before anything is downloaded', async () => {
  const { origin, requests } = await serve({});
  const runner = new Runner();
  runner.env.PATH = temporaryFolder();
  expect(await runner.error({ url: `${origin}/disk.raw.zst` })).toContain('needs the program "zstd"');
  expect(requests).toEqual([]);
});
