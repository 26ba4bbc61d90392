import * as fs from 'node:fs';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { File } from '@cdktf/provider-local/lib/file';
import { LocalProvider } from '@cdktf/provider-local/lib/provider';
import { TerraformIterator, TerraformResource, TerraformVariable } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { temporaryFolder } from '../support/files';
import { run, succeeded } from '../support/run';
import { engines } from '../support/tools';
import { CloudProject, Image, ImageConfig } from './support/cloud';
import { serve, sha256, sha512 } from './support/server';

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
    // Each of these starts the runner: one for the stack, and two for the image.
    expect((await project.run('state', 'list')).stdout.match(/^data\.local_command\./gm)).toHaveLength(3);
    synth('one', { other: 'changed' });
    expect((await project.apply()).stdout).toContain('0 added, 1 changed, 0 destroyed');
    expect(server.requests).toHaveLength(0);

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
    const { output } = await project.attempt('plan');
    expect(output).toContain('still holds an earlier image');
    await project.plan('-destroy');
    project.env.TF_CLI_ARGS_apply = /TF_CLI_ARGS_apply=(\S+)/.exec(output)[1];
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test("a saved plan applies from another folder, without the plan's notes", async () => {
    const { server, project, synth } = await setUp();
    synth('one');
    await project.plan('-out=saved');
    expect(server.requests).toHaveLength(0);
    project.forgetFiles();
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

    // Its stored path names no identity, and yet a failed replacement must not be forgotten.
    synth('two');
    project.env.TEST_CLOUD_OUTAGE = 'create';
    expect((await project.attempt('apply')).status).toBe(1);
    delete project.env.TEST_CLOUD_OUTAGE;
    expect((await project.attempt('plan')).output).toContain('still holds an earlier image');
    await project.apply('-replace=stackit_image.vm');
    expect(project.uploads()).toEqual(['vm=two']);
    expect((await project.plan()).hasChanges).toBe(false);
  });

  test('adopting and upgrading in one change fails where the object tells its checksum', async () => {
    const { server, project } = await setUp();
    project.write({ 'by-hand.img': 'one' });
    project.synth((stack) => new Image(stack, 'vm', { localFilePath: project.path('by-hand.img') }));
    await project.apply();
    const adopt = (content: string) =>
      project.synth((stack) => {
        const checksum = Checksum.sha512(sha512(content));
        const image = new DownloadedImage(stack, 'image', {
          url: `${server.origin}/${content}.img`,
          checksum,
        });
        new Image(stack, 'vm', { localFilePath: image.localPath });
      });
    adopt('one');
    await project.plan();
    adopt('two');
    expect((await project.attempt('apply')).output).toMatch(/holds\s+another\s+image/);
    await project.apply('-replace=stackit_image.vm');
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('the same goes for a local_file, by its SHA-256', async () => {
    const { server, project } = await setUp();
    project.write({ 'by-hand.img': 'one' });
    const define = (content?: string) =>
      project.synth((stack) => {
        new LocalProvider(stack, 'local');
        stack.addOverride('terraform.required_providers.local.version', '>= 2.7.0');
        const props = content && {
          url: `${server.origin}/${content}.img`,
          checksum: Checksum.sha256(sha256(content)),
        };
        const source = props
          ? new DownloadedImage(stack, 'image', props).localPath
          : project.path('by-hand.img');
        new File(stack, 'copy', { source, filename: project.path('copy') });
      });
    define();
    await project.apply();
    define('one');
    await project.plan();
    define('two');
    expect((await project.attempt('plan')).output).toMatch(/holds\s+another\s+image/);
  });

  test('a failed download leaves an object with a fixed name alone, and does not stop a destroy', async () => {
    const { server, project, synth } = await setUp();
    const fixedName = true;
    const refused = async (cause: RegExp, ...args: string[]) => {
      const { status, output } = await project.attempt('apply', ...args);
      expect(output).toMatch(cause);
      expect([status, project.uploads()]).toEqual([1, ['vm=one']]);
    };
    synth('one', { fixedName });
    await project.apply();
    synth('two', { fixedName, at: '/typo.img' });
    await refused(/main\/image is needed[^]*status\s+404/);
    synth('two', { fixedName, at: '/one.img' });
    await refused(/checksum\s+does\s+not\s+match/, '-target=stackit_named_image.vm');
    synth('one', { fixedName, at: '/typo.img' });
    await refused(/status\s+404/, '-replace=stackit_named_image.vm');
    // As in a state from 0.1.0.
    const record = /\S+-record/.exec((await project.run('state', 'list')).stdout)[0];
    succeeded(await project.run('state', 'rm', record));
    await refused(/status\s+404/, '-replace=stackit_named_image.vm');

    synth('two', { fixedName });
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
    expect(server.requests).toHaveLength(1);

    synth('one', { fixedName, at: '/typo.img' });
    await project.plan('-refresh-only');
    await project.destroy();
    expect(project.uploads()).toEqual([]);
  });

  test('a URL that expires between the plan and its apply costs no object', async () => {
    const { server, project } = await setUp();
    const define = (url: string) =>
      project.synth((stack) => {
        const { localPath } = new DownloadedImage(stack, 'image', { url, checksum: Checksum.none() });
        new Image(stack, 'vm', { localFilePath: localPath, fixedName: true });
      });
    define(`${server.origin}/one.img`);
    await project.apply();
    define(`${server.origin}/two.img`);
    await project.plan('-out=saved');
    server.routes['/two.img'] = (_, response) => response.writeHead(403).end();
    await project.apply('saved');
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('an update needs no image that its provider does not read', async () => {
    const { server, project } = await setUp();
    const define = (note: string) => {
      project.synth((stack) => {
        const checksum = Checksum.sha256(sha256('one'));
        const { localPath } = new DownloadedImage(stack, 'image', {
          url: `${server.origin}/one.img`,
          checksum,
        });
        new Image(stack, 'known', {
          localFilePath: localPath,
          note: note === 'upload again' ? 'third' : note,
        });
        new Image(stack, 'other', {
          localFilePath: localPath,
          fixedName: true,
          note: note === 'second' ? 'first' : note,
        });
      });
      project.forgetFiles();
      server.requests.length = 0;
    };
    define('first');
    await project.apply();
    define('second');
    expect((await project.apply()).stdout).toContain('0 added, 1 changed, 0 destroyed');
    expect(server.requests).toHaveLength(0);

    delete server.routes['/one.img'];
    define('third');
    expect((await project.apply()).stdout).toContain('0 added, 2 changed, 0 destroyed');
    define('upload again');
    expect((await project.attempt('apply')).output).toContain('Upload failed');
    expect(project.uploads()).toEqual(['known=one', 'other=one']);

    server.routes['/one.img'] = 'one';
    fs.writeFileSync(path.join(project.cloud, 'other'), 'spoilt');
    await project.apply();
    expect(project.uploads()).toEqual(['known=one', 'other=one']);
  });

  test('create_before_destroy does not spread to a file that the image depends on', async () => {
    const { server, project } = await setUp();
    for (const content of ['first', 'second']) {
      project.synth((stack) => {
        new LocalProvider(stack, 'local');
        const file = new File(stack, 'file', { content, filename: project.path('notes') });
        const { localPath } = new DownloadedImage(stack, 'image', {
          url: `${server.origin}/one.img`,
          checksum: Checksum.none(),
        });
        new Image(stack, 'vm', { localFilePath: localPath, note: file.contentMd5 });
      });
      await project.apply();
      expect(fs.readFileSync(project.path('notes'), 'utf8')).toBe(content);
    }
  });

  test('a consumer may be renamed in the change that brings a new image', async () => {
    const { server, project, synth } = await setUp();
    synth('one');
    await project.apply();
    project.synth((stack) => {
      const checksum = Checksum.sha256(sha256('two'));
      const { localPath } = new DownloadedImage(stack, 'renamed-image', {
        url: `${server.origin}/two.img`,
        checksum,
      });
      new Image(stack, 'renamed', { name: 'vm', localFilePath: localPath }).moveFromId('stackit_image.vm');
    });
    await project.apply();
    expect(project.uploads()).toEqual(['vm=two']);
  });

  test('a remoteFileName that has the file unpacked replaces the consumer, and another name does not', async () => {
    const { server, project } = await setUp();
    const packed = gzipSync('disk');
    server.routes['/download'] = packed;
    const forOnly = (stack, path: string) => {
      const forEach = TerraformIterator.fromMap({ only: { path } });
      new Image(stack, 'vm', { forEach, localFilePath: forEach.getString('path') });
    };
    const define = (remoteFileName?: string) =>
      project.synth((stack) => {
        const checksum = Checksum.sha256(sha256(packed));
        const image = new DownloadedImage(stack, 'image', {
          url: `${server.origin}/download`,
          checksum,
          remoteFileName,
        });
        forOnly(stack, image.localPath);
      });
    // Adopted, since the packed stream would not pass as a disk today.
    project.write({ 'by-hand.img': 'packed' });
    project.synth((stack) => forOnly(stack, project.path('by-hand.img')));
    await project.apply();
    define();
    await project.apply();
    define('disk.raw.gz');
    await project.apply();
    expect(project.uploads()).toEqual(['vm=disk']);
    define('other.raw.GZ');
    expect((await project.plan()).hasChanges).toBe(false);
  });

  test('a plan does not ask for an image that its own apply will publish', async () => {
    const { server, project } = await setUp();
    server.routes['/built.img'] = (_, response) => response.end(fs.readFileSync(project.path('built')));
    for (const content of ['first', 'second']) {
      project.synth((stack) => {
        new LocalProvider(stack, 'local');
        const built = new File(stack, 'built', { content, filename: project.path('built') });
        const { localPath } = new DownloadedImage(stack, 'image', {
          url: `${server.origin}/built.img`,
          checksum: Checksum.sha256(sha256(content)),
          ...(content === 'second' && { headers: { 'x-file': built.filename } }),
          ...(content === 'first' && { dependsOn: [built] }),
        });
        new Image(stack, 'vm', { localFilePath: localPath });
      });
      await project.apply();
      expect(project.uploads()).toEqual([`vm=${content}`]);
    }
  });
});
