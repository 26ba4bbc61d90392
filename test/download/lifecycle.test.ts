import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformResource, TerraformVariable } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { temporaryFolder } from '../support/files';
import { run, succeeded } from '../support/run';
import { engines } from '../support/tools';
import { CloudProject, Image, ImageConfig } from './support/cloud';
import { serve, sha256 } from './support/server';

describe.each(engines)('on %s, with the state and no file', (engine) => {
  async function setUp() {
    const server = await serve({ '/one.img': 'one', '/mirror/renamed.img': 'one', '/two.img': 'two' });
    const project = new CloudProject({ engine });
    /** Also forgets all files and requests. */
    const synth = (content: string, config: ImageConfig & { at?: string; other?: string } = {}) => {
      project.synth((stack) => {
        const url = server.origin + (config.at ?? `/${content}.img`);
        const image = new DownloadedImage(stack, 'image', {
          url,
          checksum: Checksum.sha256(sha256(content)),
        });
        new Image(stack, 'vm', { localFilePath: image.localPath, ...config });
        new TerraformResource(stack, 'other', { terraformResourceType: 'terraform_data' }).addOverride(
          'input',
          config.other,
        );
      });
      project.forgetFiles();
      server.requests.length = 0;
    };
    return { server, project, synth };
  }

  test('only an apply that changes the consumer downloads', async () => {
    const { server, project, synth } = await setUp();
    synth('one');
    expect((await project.plan()).hasChanges).toBe(true);
    expect(server.requests).toHaveLength(0);
    const { output } = await project.apply();
    expect(project.uploads()).toEqual(['vm=one']);
    expect(output).not.toContain('Warning');
    expect(project.stateText()).not.toContain(project.folder);

    synth('one');
    expect((await project.plan()).stdout).toContain('No changes');
    await project.apply('-refresh-only');
    synth('one', { other: 'changed' });
    expect((await project.apply()).stdout).toContain('0 added, 1 changed, 0 destroyed');
    expect(server.requests).toHaveLength(0);

    synth('two');
    await project.destroy();
    expect(project.uploads()).toEqual([]);
    expect(server.requests).toHaveLength(0);
  });

  test('a new checksum replaces the consumer, and a new mirror does not', async () => {
    const { project, synth } = await setUp();
    synth('one');
    await project.apply();
    synth('one', { at: '/mirror/renamed.img' });
    expect((await project.plan()).hasChanges).toBe(false);
    synth('two');
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
    expect((await project.plan()).hasChanges).toBe(false);
  });

  test('without a checksum, the identity is the URL less credentials, as a literal or a token', async () => {
    const { server, project } = await setUp();
    const define = (url?: string) =>
      project.synth((stack) => {
        const variable = new TerraformVariable(stack, 'url', {
          type: 'string',
          sensitive: true,
          default: '',
        });
        const image = new DownloadedImage(stack, 'image', {
          url: url ?? variable.stringValue,
          checksum: Checksum.none(),
          headers: { 'x-key': 'header-secret' },
        });
        new Image(stack, 'vm', { name: image.fileName, localFilePath: image.localPath });
      });
    define(`${server.origin}/one.img?v=1`);
    await project.apply();
    define();
    const signed = (version: number) =>
      `${server.origin.replace('//', '//me:url-secret@')}/one.img?X-Amz-Signature=url-secret&v=${version}`;
    expect((await project.plan(`-var=url=${signed(1)}`)).hasChanges).toBe(false);

    server.routes['/one.img'] = 'newer';
    const applied = await project.apply(`-var=url=${signed(2)}`);
    expect(project.uploads()).toEqual(['one.img=newer']);
    expect(server.requests.at(-1).headers['x-key']).toBe('header-secret');

    delete server.routes['/one.img'];
    Object.assign(project.env, { TF_LOG: 'trace', TF_VAR_url: signed(3) });
    const failed = await project.attempt('apply');
    expect(failed.output).toMatch(/status\s+404/);
    expect(applied.output + failed.output + project.stateText()).not.toMatch(/url-secret|header-secret/);
  });

  test('a consumer that is updated, replaced, deleted or retried gets the real bytes', async () => {
    const { project, synth } = await setUp();
    synth('one');
    await project.apply();
    const first = project.ids();

    synth('one', { note: 'updated' });
    expect((await project.apply()).stdout).toContain('0 added, 1 changed, 0 destroyed');

    project.forgetFiles();
    await project.apply('-replace=stackit_image.vm');
    expect(project.ids()).not.toEqual(first);
    expect(project.uploads()).toEqual(['vm=one']);

    project.forgetFiles();
    fs.rmSync(path.join(project.cloud, project.ids()[0]));
    await project.apply();
    expect(project.uploads()).toEqual(['vm=one']);

    synth('two');
    project.env.TEST_CLOUD_OUTAGE = 'upload';
    expect((await project.attempt('apply')).output).toContain('Upload failed');
    expect(project.uploads()).toEqual(['vm=', 'vm=one']);
    delete project.env.TEST_CLOUD_OUTAGE;
    project.forgetFiles();
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('a replacement that failed before it created anything is not forgotten', async () => {
    const { project, synth } = await setUp();
    synth('one');
    await project.apply();
    synth('two');
    project.env.TEST_CLOUD_OUTAGE = 'create';
    expect((await project.attempt('apply')).status).toBe(1);
    delete project.env.TEST_CLOUD_OUTAGE;
    expect((await project.attempt('plan')).output).toContain('still holds an earlier image');
    await project.plan('-destroy');
    await project.apply('-replace=stackit_image.vm');
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('a saved plan applies from another folder', async () => {
    const { server, project, synth } = await setUp();
    synth('one');
    await project.plan('-out=saved');
    expect(server.requests).toHaveLength(0);
    const cwd = path.join(temporaryFolder(), 'another folder');
    fs.renameSync(project.stackFolder, cwd);
    succeeded(await run(engine, ['apply', 'saved'], { cwd, env: project.env }));
    expect(project.uploads()).toEqual(['vm=one']);
  });

  test('a deployed consumer adopts the construct without a replacement or a download', async () => {
    const { server, project, synth } = await setUp();
    project.write({ 'by-hand.img': 'one' });
    project.synth((stack) => new Image(stack, 'vm', { localFilePath: project.path('by-hand.img') }));
    await project.apply();
    const deployed = project.ids();
    fs.rmSync(project.path('by-hand.img'));

    synth('one');
    await project.apply();
    expect(project.ids()).toEqual(deployed);
    expect(server.requests).toHaveLength(0);
    synth('two');
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('a failed download keeps an image with a server-assigned id, and is tried again', async () => {
    const { project, synth } = await setUp();
    synth('one');
    await project.apply();
    synth('two', { at: '/one.img' });
    expect((await project.attempt('apply')).output).toMatch(/checksum\s+does\s+not\s+match/);
    expect(project.uploads()).toEqual(['vm=one']);
    synth('two');
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('an object with a fixed name survives its replacement', async () => {
    const { project, synth } = await setUp();
    for (const content of ['one', 'two']) {
      synth(content, { fixedName: true });
      await project.apply();
      expect(project.uploads()).toEqual([`vm=${content}`]);
    }
  });
});
