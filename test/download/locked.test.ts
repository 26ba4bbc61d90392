import * as fs from 'node:fs';
import * as path from 'node:path';
import { Fn, TerraformStack, TerraformVariable } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { demoStack, DEMO, LockProject } from '../locks/support/lock-project';
import { Project } from '../support/project';
import { succeeded } from '../support/run';
import { engines, root } from '../support/tools';
import { CloudProject, Image } from './support/cloud';
import { lockedImages, synthErrors } from './support/locking';
import { serve, sha256, sha512 } from './support/server';

async function publisher() {
  const server = await serve({});
  const publish = (content: string) =>
    Object.assign(server.routes, {
      '/latest.img': content,
      '/SHA512SUMS': `${sha512(content)}  latest.img\n`,
    });
  publish('one');
  return { server, publish, url: `${server.origin}/latest.img`, sumsUrl: `${server.origin}/SHA512SUMS` };
}

describe.each(engines)('on %s', (engine) => {
  async function setUp() {
    const published = await publisher();
    const project = new CloudProject({ engine });
    const synth = (checksum: Checksum) =>
      synthErrors(project, (stack) => {
        const { localPath } = new DownloadedImage(stack, 'image', { url: published.url, checksum });
        new Image(stack, 'vm', { localFilePath: localPath, fixedName: true });
      });
    return { ...published, project, synth };
  }

  test('a locked image changes only with lock --upgrade', async () => {
    const { server, publish, sumsUrl, project, synth } = await setUp();
    const checksum = Checksum.locked({ sumsUrl });
    expect(synth(checksum)).toMatch(/main\/image is not locked[^]*groundwork lock/);
    expect(server.requests).toHaveLength(0);
    succeeded(await project.cli('lock'));
    expect(synth(checksum)).toBe('');
    await project.apply();

    publish('two');
    project.forgetFiles();
    succeeded(await project.cli('lock'));
    synth(checksum);
    expect((await project.plan()).hasChanges).toBe(false);
    const { output } = await project.attempt('apply', '-replace=stackit_named_image.vm');
    expect(output).toMatch(/is\s+gone[^]*groundwork\s+lock\s+--upgrade/);
    expect(project.uploads()).toEqual(['vm=one']);

    expect((await project.cli('lock', '--upgrade')).stdout).toContain(`was sha512:${sha512('one')}`);
    synth(checksum);
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('keepDeployed moves a deployed image to a digest, even after its publisher has moved on', async () => {
    const { publish, sumsUrl, project, synth } = await setUp();
    synth(Checksum.fromUrl(sumsUrl));
    await project.apply();
    publish('two');

    synth(Checksum.sha256(sha256('one')).keepDeployed(sha256('one')));
    expect((await project.apply()).stdout).toContain('1 added, 0 changed, 0 destroyed');
    synth(Checksum.sha256(sha256('two')).keepDeployed(sha256('two')));
    expect((await project.attempt('plan')).output).toMatch(/names\s+another\s+build/);
    const locked = Checksum.locked({ sumsUrl }).keepDeployed(sha256('one'));
    synth(locked);
    succeeded(await project.cli('lock'));
    synth(locked);
    expect((await project.plan()).hasChanges).toBe(false);

    expect(succeeded(await project.cli('lock', '--upgrade')).stdout).toContain('remove keepDeployed');
    synth(locked);
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
    synth(Checksum.locked({ sumsUrl }));
    expect((await project.plan()).hasChanges).toBe(false);
  });
});

test('without sumsUrl, lock hashes the image and leaves it in the cache', async () => {
  const { server, url } = await publisher();
  const project = new Project();
  const define = (stack, app) => {
    new DownloadedImage(stack, 'image', { url: `${url}?token=secret`, checksum: Checksum.locked() });
    new DownloadedImage(new TerraformStack(app, 'other'), 'same', { url, checksum: Checksum.locked() });
  };
  synthErrors(project, define);
  expect(await project.cli('lock', '--check')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('(not locked)'),
  });
  expect(server.requests).toHaveLength(0);

  const report = JSON.parse(succeeded(await project.cli('lock', '--json')).stdout);
  expect(report.images.map(({ digest }) => digest)).toEqual(Array(2).fill(`sha256:${sha256('one')}`));
  expect(lockedImages(project)).toEqual([{ algorithm: 'sha256', hex: sha256('one') }]);
  expect(fs.readFileSync(project.path('groundwork.lock.json'), 'utf8')).not.toContain('secret');

  succeeded(await project.cli('lock', '--check'));
  project.synth(define);
  succeeded(await project.cli('fetch'));
  expect(server.requests).toHaveLength(1);
});

test('lock --upgrade takes the path of an image, and one failure does not stop the others', async () => {
  const [first, second] = [await publisher(), await publisher()];
  const project = new Project();
  synthErrors(project, (stack) => {
    new DownloadedImage(stack, 'first', {
      url: first.url,
      checksum: Checksum.locked({ sumsUrl: first.sumsUrl }),
    });
    new DownloadedImage(stack, 'second', {
      url: second.url,
      checksum: Checksum.locked({ sumsUrl: second.sumsUrl }),
    });
  });
  const lock = async (...args: string[]) => JSON.parse((await project.cli('lock', '--json', ...args)).stdout);
  const digests = ({ images }) => images.map(({ digest }) => digest.replace('sha512:', ''));
  await lock();
  for (const { publish } of [first, second]) publish('two');
  expect(digests(await lock('--upgrade', 'main/second'))).toEqual([sha512('one'), sha512('two')]);
  expect((await lock('--upgrade', 'main/secnd')).error).toContain('Did you mean "main/second"?');

  delete first.server.routes['/SHA512SUMS'];
  second.publish('three');
  const report = await lock('--upgrade');
  expect(report.failures).toEqual([expect.stringMatching(/Cannot lock main\/first.*404/)]);
  expect(digests(report)).toEqual([sha512('one'), sha512('three')]);
});

test('lock has the engine evaluate a header that is a variable', async () => {
  const { server, url, sumsUrl } = await publisher();
  const project = new Project();
  project.env.TF_VAR_key = 'secret';
  synthErrors(project, (stack) => {
    const headers = { 'x-key': new TerraformVariable(stack, 'key', { type: 'string' }).stringValue };
    new DownloadedImage(stack, 'image', { url, headers, checksum: Checksum.locked({ sumsUrl }) });
  });
  succeeded(await project.run('init'));
  succeeded(await project.cli('lock'));
  expect(server.requests.map(({ headers }) => headers['x-key'])).toEqual(['secret']);
});

test('images join the providers in a file from 0.1.0, and each keeps the other', async () => {
  const { url, sumsUrl, publish } = await publisher();
  const project = new LockProject();
  const released = fs.readFileSync(
    path.join(root, 'test/upgrade/fixtures/0.1.0/groundwork.lock.json'),
    'utf8',
  );
  project.write({ 'groundwork.lock.json': released });
  project.publish();
  project.check({}, (stack) => {
    demoStack(stack);
    new DownloadedImage(stack, 'image', { url, checksum: Checksum.locked({ sumsUrl }) });
    stack.addOverride('terraform.required_providers.local', { source: DEMO, version: '~> 1.0' });
  });
  succeeded(await project.cli('lock'));
  publish('two');
  project.publish({ version: '1.1.0' });
  succeeded(await project.cli('lock', '--upgrade', DEMO));

  const { providers, modules } = JSON.parse(released);
  delete providers[DEMO];
  expect(JSON.parse(project.read('groundwork.lock.json'))).toMatchObject({
    version: 2,
    providers: { ...providers, [DEMO]: { version: '1.1.0' } },
    modules,
  });
  expect(lockedImages(project)[0].hex).toBe(sha512('one'));
});

test('a lock file with a merge conflict fails synth, and lock leaves it alone', async () => {
  const { url } = await publisher();
  const project = new Project();
  const conflict = '{\n<<<<<<< ours\n}';
  project.write({ 'groundwork.lock.json': conflict });
  const define = (stack) => new DownloadedImage(stack, 'image', { url, checksum: Checksum.locked() });
  expect(synthErrors(project, define)).toMatch(/groundwork.lock.json:2[^]*lock-file-invalid/);
  expect((await project.cli('lock')).status).toBe(1);
  expect(fs.readFileSync(project.path('groundwork.lock.json'), 'utf8')).toBe(conflict);
});

test.each<[() => unknown, string]>([
  [() => Checksum.locked('https://example.com/SUMS' as any), 'takes options, such as { sumsUrl }'],
  [() => Checksum.locked({ sumUrl: 'x' } as any), 'has no option "sumUrl"'],
  [() => Checksum.locked({ sumsUrl: 'SHA256SUMS' }), 'sumsUrl of Checksum.locked is not a valid'],
  [() => Checksum.locked({ sumsUrl: Fn.lower('A') }), 'reads sumsUrl at synth'],
  [() => Checksum.locked({ signatureUrl: 'https://example.com/sig' }), 'needs the publicKey'],
  [() => Checksum.locked({ publicKey: 'keys/debian.asc' }), 'not a path or a fingerprint'],
  [() => Checksum.locked({ publicKey: '-----BEGIN PGP PUBLIC KEY BLOCK-----' }), 'nothing to verify'],
  [() => Checksum.none().keepDeployed(sha256('one')), 'keepDeployed belongs on'],
  [() => Checksum.sha512(sha512('one')).keepDeployed(sha256('one')), 'is not a sha512 checksum'],
  [
    () =>
      new Project().synth(
        (stack) => new DownloadedImage(stack, 'image', { url: Fn.lower('A'), checksum: Checksum.locked() }),
      ),
    'main/image: synth looks a locked image up by its url',
  ],
])('misuse is refused at once: %#', (misuse, message) => expect(misuse).toThrow(message));
