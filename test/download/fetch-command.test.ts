import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformResource, TerraformStack, TerraformVariable } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { tryLock } from '../../src/download/lock';
import { ProgressBar } from '../../src/download/progress-bar';
import { Project } from '../support/project';
import { succeeded } from '../support/run';
import { engines } from '../support/tools';
import { CloudProject, Image } from './support/cloud';
import { serve, sha256 } from './support/server';

const report = async (project: Project, ...args: string[]) =>
  JSON.parse(succeeded(await project.cli('fetch', '--json', ...args)).stdout);

test.each(engines)('fills the cache that an apply on %s then uses, evaluating tokens', async (engine) => {
  const { origin, requests } = await serve({ '/one': 'one', '/two': 'two' });
  const project = new CloudProject({ engine });
  project.synth((stack) => {
    const variable = new TerraformVariable(stack, 'url', { type: 'string', sensitive: true });
    const later = new TerraformResource(stack, 'later', { terraformResourceType: 'terraform_data' });
    const urls = {
      one: `${origin}/one`,
      two: variable.stringValue,
      unknown: `${origin}/${later.getStringAttribute('id')}`,
    };
    for (const [name, url] of Object.entries(urls)) {
      const image = new DownloadedImage(stack, name, {
        url,
        checksum: Checksum.sha256(sha256(name)),
        cacheDirectory: 'images',
      });
      if (name !== 'unknown') new Image(stack, `${name}-vm`, { localFilePath: image.localPath });
    }
  });
  const args = ['--engine', engine, '--var', `url=${origin}/two`];
  const early = await project.cli('fetch', ...args);
  expect(early.status).toBe(1);
  expect(early.stdout).toMatch(/main\/one: downloaded\..*\nmain\/two: failed\..*Run init/);
  expect(early.stderr).toContain(`[${'#'.repeat(24)}] 100% of 3 B  main/one`);

  succeeded(await project.run('init'));
  const { images } = await report(project, ...args);
  expect(images.map(({ status }) => status)).toEqual(['cached', 'downloaded', 'skipped']);
  expect(path.dirname(path.dirname(images[0].file))).toBe(project.path('images'));
  await project.apply(`-var=url=${origin}/two`);
  expect(project.uploads()).toEqual(['one-vm=one', 'two-vm=two']);
  expect(requests).toHaveLength(2);
  expect(fs.readFileSync(path.join(project.stackFolder, 'cdk.tf.json'), 'utf8')).not.toContain(
    project.path('images'),
  );
});

test('lists and prunes, sparing recent images, those in use and files that are not ours', async () => {
  const { origin } = await serve({ '/old': 'old', '/busy': 'busy', '/recent': 'recent' });
  const project = new Project();
  project.synth((stack, app) => {
    const checksum = Checksum.none();
    for (const name of ['old', 'busy', 'recent'])
      new DownloadedImage(stack, name, { url: `${origin}/${name}?token=secret`, checksum });
    new DownloadedImage(new TerraformStack(app, 'other'), 'missing', { url: `${origin}/missing`, checksum });
  });
  await report(project, 'main');
  const { cache, entries } = await report(project, '--list');
  const urlsOf = (listed) => listed.map(({ url }) => url.replace(origin, '')).sort();
  const folderOf = (name: string) => entries.find(({ url }) => url.endsWith(name)).folder;
  expect(urlsOf(entries)).toEqual(['/busy', '/old', '/recent']);

  for (const name of ['.', 'image', 'image.json']) fs.utimesSync(path.join(folderOf('old'), name), 0, 0);
  expect(urlsOf((await report(project, '--prune', '--unused-days', '30')).entries)).toEqual(['/old']);

  fs.writeFileSync(path.join(cache, 'notes.txt'), '');
  const release = tryLock(`${folderOf('busy')}.lock`);
  const pruned = await project.cli('fetch', '--prune').finally(release);
  expect(pruned.stdout).toMatch(/\/recent\nRemoved 1 image/);
  expect(fs.readdirSync(cache).sort()).toEqual([path.basename(folderOf('busy')), 'notes.txt']);

  expect(await project.cli('fetch', 'other')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('status 404'),
  });
  expect(JSON.parse((await project.cli('fetch', 'other', '--json')).stdout).images).toEqual([
    { image: 'other/missing', status: 'failed', reason: expect.stringContaining('status 404') },
  ]);
  expect((await report(project, '--list')).entries).toHaveLength(1);
  expect((await project.cli('fetch', 'mian')).stderr).toContain('no stack "mian". The app has: main, other');
});

test('says so when the app is not synthesized', async () => {
  const project = new Project();
  project.write({ 'cdktf.json': '\ufeff{"output": "build"}' });
  expect(await project.cli('fetch')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('build holds no synthesized app'),
  });
  const { status, stdout } = await project.cli('fetch', '--json');
  expect([status, JSON.parse(stdout).error]).toEqual([1, expect.stringContaining('no synthesized app')]);
});

test('on a terminal, the bar keeps to one line', () => {
  let screen = '';
  const bar = new ProgressBar('main/image', {
    isTTY: true,
    columns: 46,
    write: (text) => (screen += text),
  } as any);
  bar.update(512, 1024);
  expect(screen).toBe('\r\x1b[K[############------------] 50% of 1.0 KiB  ma');
});
