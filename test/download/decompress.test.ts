import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32, gzipSync } from 'node:zlib';
import { decompress } from '../../src/download/unpack/decompress';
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

test('.zstd is unpacked like .zst', async () => {
  const { origin } = await serve({ '/disk.raw.zstd': packers.zst(disk) });
  expect(await new Runner().digest({ url: `${origin}/disk.raw.zstd` })).toBe(sha256(disk));
});

describe('gzip', () => {
  async function unpacked(...parts: Buffer[]): Promise<string> {
    const file = path.join(temporaryFolder(), 'disk.gz');
    fs.writeFileSync(file, Buffer.concat(parts));
    return sha256(await buffer(decompress('gz', file)));
  }

  test.each([
    ['a signature', Buffer.from('# fake certificate\0FWx0')],
    ["OpenWrt's metadata", Buffer.from('\0\0\0\0\0\0\0\0{ "metadata_version": "1.1" }FWx0')],
    ['half the start of a stream', Buffer.from([0x1f])],
    ['padding', Buffer.alloc(2 * MIB)],
  ])('may be followed by %s', async (_, trailer) => {
    expect(await unpacked(...halves.map(packers.gz), trailer)).toBe(sha256(disk));
  });

  test('may have a name, a comment, an extra field and a CRC in its header', async () => {
    const header = Buffer.from('\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0abname\0comment\0', 'latin1');
    const headerCrc = Buffer.alloc(2);
    headerCrc.writeUInt16LE(crc32(header) & 0xffff);
    expect(await unpacked(header, headerCrc, gzipSync(disk).subarray(10))).toBe(sha256(disk));
  });

  test('is refused without its footer, or when a large second stream has lost its start', async () => {
    await expect(unpacked(gzipSync(disk).subarray(0, -3))).rejects.toThrow('recorded length and CRC');
    await expect(unpacked(gzipSync(disk), gzipSync(noise(2 * MIB)).subarray(1))).rejects.toThrow(
      'follows its end',
    );
  });
});

describe('packed bytes under a name that does not say so', () => {
  test('are refused whatever the checksum, and the message has both cures', async () => {
    const packed = packers.xz(disk);
    const { origin } = await serve({ '/download': packed });
    const runner = new Runner();
    const request = { url: `${origin}/download`, checksum: pinned(packed) };
    expect(await runner.error(request)).toMatch(/remoteFileName .* "disk.raw.xz".* keepCompressed/);
    expect(await runner.digest({ ...request, keepCompressed: true })).toBe(sha256(packed));
    expect(await runner.digest({ ...request, remoteFileName: 'disk.raw.xz' })).toBe(sha256(disk));
  });

  test('are refused when they come out of another compression', async () => {
    const { origin } = await serve({ '/disk.img.gz': gzipSync(packers.bz2(disk)) });
    expect(await new Runner().error({ url: `${origin}/disk.img.gz` })).toContain('compressed (bz2)');
  });
});
