import { gzipSync } from 'node:zlib';
import { Checksum, DownloadedImage, LockedChecksumOptions } from 'cdktf-groundwork';
import { Project } from '../support/project';
import { Gpg } from './support/gpg';
import { lockedImages, synthErrors } from './support/locking';
import { noise, serve, sha256 } from './support/server';

const IMAGE = gzipSync(noise(300_000));
const SUMS = `${sha256(IMAGE)}  disk.raw.gz\n`;
const FORGED = `${sha256('forged')}  disk.raw.gz\n`;
const IN_2020 = ['--faked-system-time', '20200101T000000'];

const gpg = new Gpg();
const keys: Record<string, string> = {};

beforeAll(() => {
  keys.rsa = gpg.newKey('rsa', { algorithm: 'rsa2048' });
  keys.other = gpg.newKey('other');
  keys.withSubkey = gpg.newKey('with-subkey', { usage: 'cert' });
  gpg.run(['--quick-add-key', keys.withSubkey, 'ed25519', 'sign', 'never']);
});
afterAll(() => gpg.close());

/** Locks an image whose publisher has `files`: any of `sums` and `signature`. */
async function lock(files: Record<string, string | Buffer>, publicKey: string) {
  const server = await serve({ '/disk.raw.gz': IMAGE, '/sums': files.sums, '/signature': files.signature });
  const project = new Project();
  const synth = (options: LockedChecksumOptions = {}) =>
    synthErrors(project, (stack) => {
      const checksum = Checksum.locked({
        sumsUrl: files.sums && `${server.origin}/sums`,
        signatureUrl: files.signature && `${server.origin}/signature`,
        publicKey,
        ...options,
      });
      new DownloadedImage(stack, 'image', { url: `${server.origin}/disk.raw.gz`, checksum });
    });
  synth();
  return { ...(await project.cli('lock')), project, server, synth };
}

async function expectLocked(files: Record<string, string | Buffer>, publicKey: string, signer: string) {
  const { output, status, project, synth } = await lock(files, publicKey);
  expect(output).toContain(`signed by ${signer}`);
  expect([status, lockedImages(project)[0].hex, synth()]).toEqual([0, sha256(IMAGE), '']);
}

async function expectRefused(
  files: Record<string, string | Buffer>,
  publicKey: string,
  cause: string | RegExp,
) {
  const { output, status, project } = await lock(files, publicKey);
  expect(output).toMatch(cause);
  expect(output).not.toMatch(/^\s+at /m);
  expect([status, lockedImages(project)]).toEqual([1, []]);
}

const detached = (content: string | Buffer, key: string, ...options: string[]) =>
  gpg.sign(content, key, '--detach-sign', ...options);
const clearSigned = (content: string, key: string) => gpg.sign(content, key, '--clearsign').toString();
const savedOnWindows = (text: string | Buffer) => `\ufeff${text.toString().replaceAll('\n', '\r\n')}`;

test('a binary signature of the sums file', () =>
  expectLocked({ sums: SUMS, signature: detached(SUMS, keys.rsa) }, gpg.publicKey(keys.rsa), keys.rsa));

test('an armored signature by a subkey, with files saved on Windows', () => {
  const signature = savedOnWindows(detached(SUMS, keys.withSubkey, '--armor'));
  return expectLocked(
    { sums: SUMS, signature },
    savedOnWindows(gpg.publicKey(keys.withSubkey)),
    keys.withSubkey,
  );
});

test('a clear-signed file, with several indented key blocks', () => {
  const publicKey = (gpg.publicKey(keys.other) + gpg.publicKey(keys.rsa)).replace(/^/gm, '    ');
  return expectLocked({ sums: savedOnWindows(clearSigned(SUMS, keys.rsa)) }, publicKey, keys.rsa);
});

test('two signatures, of which one is by a known key', () => {
  const signature = detached(SUMS, keys.other, '--local-user', keys.rsa);
  return expectLocked({ sums: SUMS, signature }, gpg.publicKey(keys.rsa), keys.rsa);
});

test('a signature of the image as it is published', async () => {
  await expectLocked({ signature: detached(IMAGE, keys.rsa) }, gpg.publicKey(keys.rsa), keys.rsa);
  await expectRefused(
    { signature: detached('another', keys.rsa) },
    gpg.publicKey(keys.rsa),
    'cannot be verified',
  );
});

test('a line outside the signed text does not count', async () => {
  const sums = `${FORGED}${clearSigned(`${sha256('x')}  a.raw\n${sha256('y')}  b.raw\n`, keys.rsa)}${FORGED}`;
  await expectRefused({ sums }, gpg.publicKey(keys.rsa), 'Cannot lock main/image');
});

test.each<[string, () => Record<string, string | Buffer>, string | RegExp]>([
  [
    'changed sums',
    () => ({ sums: FORGED, signature: detached(SUMS, keys.rsa) }),
    'signature cannot be verified',
  ],
  [
    'changed clear-signed sums',
    () => ({ sums: clearSigned(SUMS, keys.rsa).replace(SUMS, FORGED) }),
    'cannot be verified',
  ],
  [
    'another key',
    () => ({ sums: SUMS, signature: detached(SUMS, keys.other) }),
    'which publicKey does not hold',
  ],
  ['no signature', () => ({ sums: SUMS }), 'is not clear-signed. Give the URL of its signature'],
  [
    'a web page',
    () => ({ sums: SUMS, signature: '<html>Sign in</html>' }),
    'The file at signatureUrl cannot be read',
  ],
])('locks nothing with %s', (_, files, cause) => expectRefused(files(), gpg.publicKey(keys.rsa), cause));

test('a key that has expired is refused until it is extended, and a revoked one for good', async () => {
  const key = gpg.newKey('old', { expires: '1y', options: IN_2020 });
  const files = { sums: SUMS, signature: detached(SUMS, key, '--faked-system-time', '20200601T000000') };
  await expectRefused(files, gpg.publicKey(key), /expired/);
  gpg.run(['--quick-set-expire', key, 'never']);
  await expectLocked(files, gpg.publicKey(key), key);
  gpg.revoke(key);
  await expectRefused(files, gpg.publicKey(key), /revoked/);
});

test('a new publicKey has to verify the locked build, and never moves it', async () => {
  const signedBy = (sums: string, key: string) => ({ '/sums': sums, '/signature': detached(sums, key) });
  const { project, server, synth } = await lock(
    { sums: SUMS, signature: detached(SUMS, keys.rsa) },
    gpg.publicKey(keys.rsa),
  );
  expect(synth({ publicKey: gpg.publicKey(keys.other) })).toContain('was not verified with its publicKey');
  expect((await project.cli('lock', '--check')).status).toBe(1);

  Object.assign(server.routes, signedBy(FORGED, keys.other));
  expect((await project.cli('lock')).output).toContain('no longer signs the locked build');
  Object.assign(server.routes, signedBy(SUMS, keys.other));
  expect((await project.cli('lock')).output).toContain(`signed by ${keys.other}`);
  expect(lockedImages(project)[0].hex).toBe(sha256(IMAGE));
});
