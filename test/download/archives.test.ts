import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { Readable } from 'node:stream';
import { Testing, TerraformStack, TerraformVariable } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { ByteReader } from '../../src/download/unpack/byte-reader';
import { readGnuSparseMap } from '../../src/download/unpack/tar-sparse';
import { unpack } from '../../src/download/unpack/unpack';
import { temporaryFolder, writeFiles } from '../support/files';
import { engines, toolPath } from '../support/tools';
import { CloudProject, Image } from './support/cloud';
import { MIB, pinned, Runner } from './support/runner';
import { noise, serve, sha256 } from './support/server';

const LONG_NAME = `${'folder-'.repeat(20)}/${'näme-'.repeat(25)}.raw`;
let folder: string;
let disk: string;

/** Runs a shell command among the files below, and returns what it prints. */
const made = (command: string) =>
  execFileSync('sh', ['-ec', command], { cwd: folder, env: { PATH: toolPath }, maxBuffer: 64 * MIB });
const zip = (options: string) => `rm -f out.zip; zip -q out.zip ${options}; cat out.zip`;

beforeAll(() => {
  folder = temporaryFolder();
  writeFiles(folder, {
    'a.txt': 'before',
    'z.txt': 'after',
    'sub/z.txt': 'inner',
    '._disk.raw': 'macOS',
    [LONG_NAME]: 'long',
  });
  fs.symlinkSync('disk.raw', path.join(folder, 'latest.raw'));
  // So many holes that the map takes several blocks in every format. It starts and ends with one.
  const file = path.join(folder, 'disk.raw');
  const descriptor = fs.openSync(file, 'w');
  for (let index = 1; index <= 60; index++)
    fs.writeSync(descriptor, noise(5000, `${index}`), 0, 5000, index * 65_536);
  fs.ftruncateSync(descriptor, 5 * MIB + 3);
  fs.closeSync(descriptor);
  disk = sha256(fs.readFileSync(file));
});

/** The digest of the member, which is also checked against the file that was written. */
async function extracted(archive: Buffer, extract: string): Promise<string> {
  const scratch = temporaryFolder();
  const target = path.join(scratch, 'target');
  fs.writeFileSync(path.join(scratch, 'archive'), archive);
  const hex = await unpack(path.join(scratch, 'archive'), { extract }, target);
  expect(sha256(fs.readFileSync(target))).toBe(hex);
  expect(fs.readdirSync(scratch)).toEqual(['archive', 'target']);
  return hex;
}

const FILES = 'a.txt ._disk.raw latest.raw disk.raw sub z.txt';

test.each([
  `tar -c --format=ustar ${FILES}`,
  `tar -cz --format=oldgnu --sparse ${FILES}`,
  `tar -cJ --format=gnu --sparse ${FILES}`,
  `tar -c --zstd --format=pax --sparse ${FILES}`,
  `tar -cj --format=pax --sparse --sparse-version=0.1 ${FILES}`,
  `tar -c --format=pax --pax-option=comment=global ${FILES}`,
  zip(`-ry ${FILES}`),
  zip(`-ry -0 ${FILES}`),
  zip(`-ry -fz ${FILES}`),
  'zip -qr - a.txt disk.raw sub z.txt | gzip',
])('finds the disk, and a file after it, in: %s', async (command) => {
  const archive = made(command);
  if (command.includes('--sparse')) expect(archive.length).toBeLessThan(MIB);
  expect(await extracted(archive, '*.raw')).toBe(disk);
  expect(await extracted(archive, './z.txt')).toBe(sha256('after'));
  expect(await extracted(archive, 's?b/*')).toBe(sha256('inner'));
});

test.each(['gnu', 'pax'])('reads long names in the %s format', async (format) => {
  const archive = made(`tar -c --format=${format} a.txt folder-*`);
  expect(await extracted(archive, path.basename(LONG_NAME))).toBe(sha256('long'));
});

test('reads past a sparse file whose offsets need more than eleven octal digits', async () => {
  const archive = made('truncate -s 9G huge; echo end >> huge; tar -c --sparse huge z.txt; rm huge');
  const reader = new ByteReader(Readable.from([archive.subarray(512)]));
  const { size, numbers } = await readGnuSparseMap(archive.subarray(0, 512), reader);
  expect([size, ...numbers.slice(0, 2)]).toEqual([9 * 2 ** 30 + 4, 9 * 2 ** 30, 4]);
  expect(await extracted(archive, 'z.txt')).toBe(sha256('after'));
});

test("a member's name is not used as a path", async () => {
  const archive = made('tar -cP --transform=s,^,../outside/, z.txt');
  expect(await extracted(archive, 'z.txt')).toBe(sha256('after'));
});

describe.each([`tar -c --sparse ${FILES}`, zip(`-ry ${FILES}`)])('%s', (command) => {
  test('no match, or several, is an error that lists the files', async () => {
    await expect(extracted(made(command), '*.qcow2')).rejects.toThrow(
      `matches extract: '*.qcow2'. It holds "a.txt", "._disk.raw", "disk.raw", "sub/z.txt", "z.txt".`,
    );
    await expect(extracted(made(command), 'z.*')).rejects.toThrow(
      /^2 files .*: "sub\/z.txt", "z.txt"\. Give/,
    );
  });

  test('is refused when it is cut short', async () => {
    await expect(extracted(made(command).subarray(0, 100_000), '*.raw')).rejects.toThrow(
      'archive is damaged',
    );
  });
});

test.each<[string, string, number | undefined, RegExp]>([
  ['a changed byte in a stored zip', zip('-0 disk.raw'), 100_000, /damaged: .* CRC/],
  ['a changed byte in a tar header', 'tar -c a.txt disk.raw', 1024, /damaged: Invalid tar header/],
  ['a changed byte in a sparse map', 'tar -c --sparse disk.raw', 512 + 21, /damaged: the map/],
  ['a changed byte in the footer of a .tar.gz', 'tar -cz disk.raw', -6, /not a valid .gz file/],
  ['an encrypted zip', zip('-P secret disk.raw'), undefined, /is encrypted/],
  ['a zip with bzip2 inside', zip('-Z bzip2 disk.raw'), undefined, /packed by method 12/],
  [
    'the oldest pax form of a sparse file',
    'tar -c -H pax --sparse-version=0.0 disk.raw',
    undefined,
    /pax format/,
  ],
  ['a file that is no archive', 'xz < disk.raw', undefined, /neither a zip nor a tar/],
])('%s is refused', async (_, command, changedAt, cause) => {
  const archive = made(command);
  if (changedAt) archive[(changedAt + archive.length) % archive.length] ^= 1;
  await expect(extracted(archive, '*.raw')).rejects.toThrow(cause);
});

test('a compressed member is unpacked if the pattern says so, and each pattern has its own entry', async () => {
  const packed = made('gzip -c disk.raw | tee disk.vmdk.gz');
  const archive = made('tar -c disk.vmdk.gz z.txt');
  const { origin } = await serve({ '/appliance.ova': archive });
  const runner = new Runner();
  const request = { url: `${origin}/appliance.ova`, checksum: pinned(archive) };
  expect(await runner.digest({ ...request, extract: '*.vmdk.gz' })).toBe(disk);
  expect(await runner.digest({ ...request, extract: '*.vmdk.gz', keepCompressed: true })).toBe(
    sha256(packed),
  );
  expect(await runner.error({ ...request, extract: 'disk*' })).toContain('end extract with .gz');
  expect(await runner.text({ ...request, extract: '*.txt' })).toBe('after');
});

describe('at synth', () => {
  const declare = (name: string, extract: (stack: TerraformStack) => unknown) => {
    const stack = new TerraformStack(Testing.app(), 'main');
    const props = { url: `https://example.com/${name}`, checksum: Checksum.none() };
    return new DownloadedImage(stack, 'image', { ...props, extract: extract(stack) as string });
  };

  test.each([
    ['debian-13.tar.xz', '*.raw', 'debian-13.raw'],
    ['haos_ova-16.0.vmdk.zip', '*.vmdk', 'haos_ova-16.0.vmdk'],
    ['appliance.ova', '*-disk1.vmdk.gz', 'appliance.vmdk'],
    ['vagrant.box', 'images/box.img', 'box.img'],
  ])('%s with %s is named %s', (name, pattern, fileName) => {
    expect(declare(name, () => pattern).fileName).toBe(fileName);
  });

  test('a pattern that is empty, a list or a token is refused', () => {
    expect(() => declare('a.zip', () => '')).toThrow(/main\/image: extract must be one file's name/);
    expect(() => declare('a.zip', () => ['*.raw'])).toThrow(/extract must be of the type string/);
    const token = (stack: TerraformStack) => new TerraformVariable(stack, 'member', {}).stringValue;
    expect(() => declare('a.zip', token)).toThrow('cannot be a token');
  });
});

test.each(engines)('an apply on %s uploads the member, and another pattern replaces it', async (engine) => {
  const tarball = made('tar -cJ --sparse a.txt disk.raw z.txt');
  const { origin } = await serve({ '/debian.tar.xz': tarball, '/haos.zip': made(zip('a.txt z.txt')) });
  const project = new CloudProject({ engine });
  const synth = (member: string) =>
    project.synth((stack) => {
      const url = new TerraformVariable(stack, 'url', { default: `${origin}/debian.tar.xz` }).stringValue;
      const images = [
        new DownloadedImage(stack, 'tar', {
          url,
          checksum: Checksum.sha256(sha256(tarball)),
          extract: '*.raw',
        }),
        new DownloadedImage(stack, 'zip', {
          url: `${origin}/haos.zip`,
          checksum: Checksum.none(),
          extract: member,
        }),
      ];
      for (const { node, fileName, localPath } of images) {
        new Image(stack, `${node.id}-vm`, {
          name: node.id === 'tar' ? fileName : 'haos',
          localFilePath: localPath,
        });
      }
    });
  const uploads = () =>
    project.ids().map((id) => [id.split('~')[0], sha256(fs.readFileSync(path.join(project.cloud, id)))]);

  synth('a.*');
  await project.apply();
  expect(uploads()).toEqual([
    ['debian.raw', disk],
    ['haos', sha256('before')],
  ]);
  synth('z.*');
  await project.apply();
  expect(uploads()).toEqual([
    ['debian.raw', disk],
    ['haos', sha256('after')],
  ]);
});
