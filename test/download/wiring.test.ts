import * as fs from 'node:fs';
import * as path from 'node:path';
import { DataLocalFile } from '@cdktf/provider-local/lib/data-local-file';
import { File } from '@cdktf/provider-local/lib/file';
import { NullProvider } from '@cdktf/provider-null/lib/provider';
import { Resource } from '@cdktf/provider-null/lib/resource';
import { LocalProvider } from '@cdktf/provider-local/lib/provider';
import {
  Fn,
  TerraformCount,
  TerraformHclModule,
  TerraformIterator,
  TerraformLocal,
  TerraformOutput,
  TerraformResource,
  TerraformStack,
  TerraformVariable,
  Token,
} from 'cdktf';
import { Checksum, DownloadedImage, DownloadedImageProps } from 'cdktf-groundwork';
import { engines } from '../support/tools';
import { CloudProject, Image } from './support/cloud';
import { serve, sha256 } from './support/server';

async function publisher() {
  const server = await serve({ '/a1': 'a1', '/a2': 'a2', '/b1': 'b1' });
  const image = (stack: TerraformStack, content: string, props: Partial<DownloadedImageProps> = {}) =>
    new DownloadedImage(stack, content[0], {
      url: `${server.origin}/${content}`,
      checksum: Checksum.sha256(sha256(content)),
      ...props,
    }).localPath;
  return { server, image };
}

describe.each(engines)('on %s', (engine) => {
  test.each([false, true])('each kind of use follows its own image (hcl: %s)', async (hcl) => {
    const { server, image } = await publisher();
    const project = new CloudProject({ engine, hcl });
    const define = (contentOfA: string, label = 'first') =>
      project.synth((stack) => {
        const [a, b] = [image(stack, contentOfA), image(stack, 'b1')];
        const count = TerraformCount.of(2);
        new Image(stack, 'counted', { count, name: `count${count.index}`, localFilePath: a });
        const each = TerraformIterator.fromList(['a', 'b']);
        const chosen = Fn.lookup({ a, b }, each.key);
        new Image(stack, 'chosen', { forEach: each, name: `chosen-${each.key}`, localFilePath: chosen });
        new Image(stack, 'list', { disk: [{ path: b, label }, { path: a }] });
        new Image(stack, 'set', { part: [{ path: a }], fixedName: true });
        new Image(stack, 'only-b', { localFilePath: b, lifecycle: { ignoreChanges: ['note'] } });
        new NullProvider(stack, 'null');
        stack.addOverride('terraform.required_providers.null.version', '>= 3.0.0');
        new Resource(stack, 'map', { triggers: { 'a.url': `file://${a}`, other: 'text' } });
      });
    const expected = (a: string) =>
      [
        `chosen-a=${a}`,
        'chosen-b=b1',
        `count0=${a}`,
        `count1=${a}`,
        `list=b1${a}`,
        'only-b=b1',
        `set=${a}`,
      ].sort();
    const idsWithB = () => project.ids().filter((id) => id.includes('-b~'));

    define('a1');
    expect((await project.apply()).output).not.toContain('Warning');
    expect(project.uploads()).toEqual(expected('a1'));
    expect(server.requests).toHaveLength(2);
    const untouched = idsWithB();

    project.forgetFiles();
    expect((await project.plan()).hasChanges).toBe(false);
    define('a1', 'second');
    expect((await project.plan()).stdout).toContain('0 to add, 1 to change, 0 to destroy');

    define('a2');
    expect((await project.apply()).stdout).toContain('null_resource.map will be replaced');
    expect(project.uploads()).toEqual(expected('a2'));
    expect(idsWithB()).toEqual(untouched);
  });

  test('paths may come from a forEach map, and a consumer may move to another image', async () => {
    const { image } = await publisher();
    const project = new CloudProject({ engine });
    const define = (second: 'a' | 'b', note: string) =>
      project.synth((stack) => {
        const paths = { a: image(stack, 'a1'), b: image(stack, 'b1') };
        const each = TerraformIterator.fromMap({
          first: { path: paths.a, note },
          second: { path: paths[second], note },
        });
        new Image(stack, 'vm', {
          forEach: each,
          name: each.key,
          note: each.getString('note'),
          localFilePath: each.getString('path'),
        });
      });
    define('a', 'old');
    await project.apply();
    const [first] = project.ids();
    define('b', 'new');
    await project.apply();
    expect(project.uploads()).toEqual(['first=a1', 'second=b1']);
    expect(project.ids()).toContain(first);
  });

  test('with forEach over two images, a change to one needs only that one', async () => {
    const { server, image } = await publisher();
    const project = new CloudProject({ engine });
    const define = (contentOfA: string, noteOfB = '') => {
      project.synth((stack) => {
        const each = TerraformIterator.fromMap({
          a: { path: image(stack, contentOfA), note: '' },
          b: { path: image(stack, 'b1'), note: noteOfB },
        });
        const config = { forEach: each, localFilePath: each.getString('path') };
        new Image(stack, 'known', { ...config, name: `known-${each.key}` });
        new Image(stack, 'other', {
          ...config,
          name: `other-${each.key}`,
          note: each.getString('note'),
          fixedName: true,
        });
      });
      project.forgetFiles();
      server.requests.length = 0;
    };
    define('a1');
    await project.apply();
    define('a2');
    await project.apply();
    expect(server.requests.map(({ url }) => url)).toEqual(['/a2']);
    define('a2', 'upload again');
    await project.apply();
    expect(server.requests.map(({ url }) => url)).toEqual(['/b1']);
    expect(project.uploads()).toEqual(['known-a=a2', 'known-b=b1', 'other-a=a2', 'other-b=b1']);

    delete server.routes['/a1'];
    define('a1', 'upload again');
    expect((await project.attempt('apply')).output).toMatch(/status\s+404/);
    expect(project.uploads()).toHaveLength(4);
  });

  test('under synth --hcl too, an instance may be moved in the change that brings a new image', async () => {
    const { image } = await publisher();
    const project = new CloudProject({ engine, hcl: true });
    project.synth((stack) => new Image(stack, 'vm', { localFilePath: image(stack, 'a1') }));
    await project.apply();
    project.synth((stack) => {
      const forEach = TerraformIterator.fromList(['only']);
      new Image(stack, 'all', { forEach, name: 'vm', localFilePath: image(stack, 'a2') }).addMoveTarget(
        'all',
      );
      new Image(stack, 'vm', {}).moveTo('all', 'only');
    });
    await project.apply();
    expect(project.uploads()).toEqual(['vm=a2']);
  });

  test('one user of an image may refer to another, beside the path', async () => {
    const { image } = await publisher();
    const project = new CloudProject({ engine });
    project.synth((stack) => {
      const path = image(stack, 'a1');
      const first = new Image(stack, 'first', { localFilePath: path });
      new Image(stack, 'second', { part: [{ path, label: first.getStringAttribute('id') }] });
    });
    await project.apply();
    expect(project.uploads()).toEqual(['first=a1', 'second=a1']);
  });

  test('a resource with the image in dependsOn waits for the download', async () => {
    const { server } = await publisher();
    const project = new CloudProject({ engine });
    project.synth((stack) => {
      const image = new DownloadedImage(stack, 'image', {
        url: `${server.origin}/a1`,
        checksum: Checksum.none(),
      });
      image.addOverride('working_directory', '.');
      new TerraformResource(stack, 'after', {
        terraformResourceType: 'terraform_data',
        dependsOn: [image],
        provisioners: [
          { type: 'local-exec', command: `cat .terraform/groundwork/*/*/a1 > ${project.path('log')}` },
        ],
      });
    });
    await project.apply();
    expect(fs.readFileSync(project.path('log'), 'utf8')).toBe('a1');
  });

  test("keeps the user's lifecycle, and works beside the user's LocalProvider", async () => {
    const { image } = await publisher();
    const project = new CloudProject({ engine });
    const define = (content: string, note: string, generation: number) =>
      project.synth((stack) => {
        const localFilePath = image(stack, content);
        new LocalProvider(stack, 'local');
        new File(stack, 'copy', { source: localFilePath, filename: project.path('copy') });
        new TerraformResource(stack, 'generation', { terraformResourceType: 'terraform_data' }).addOverride(
          'input',
          generation,
        );
        const lifecycle = {
          createBeforeDestroy: false,
          ignoreChanges: ['note'],
          replaceTriggeredBy: ['terraform_data.generation'],
        };
        new Image(stack, 'vm', { localFilePath, note, lifecycle });
      });
    define('a1', 'old', 1);
    await project.apply();
    define('a1', 'ignored', 1);
    expect((await project.plan()).hasChanges).toBe(false);
    define('a1', 'old', 2);
    expect((await project.plan()).stdout).toContain('-/+ resource "stackit_image" "vm"');
    define('a2', 'old', 1);
    await project.apply();
    expect(fs.readFileSync(project.path('copy'), 'utf8')).toBe('a2');
  });

  test('a provisioner or a file function may use the path, and an ephemeral variable may be a header', async () => {
    const { server, image } = await publisher();
    const project = new CloudProject({ engine });
    project.env.TF_VAR_key = 'secret';
    const define = (content: string) =>
      project.synth((stack) => {
        const key = new TerraformVariable(stack, 'key', { type: 'string' });
        key.addOverride('ephemeral', true);
        const localPath = image(stack, content, { headers: { 'x-key': `\${a} %{b} ${key.stringValue}` } });
        new TerraformResource(stack, 'copy', {
          terraformResourceType: 'terraform_data',
          provisioners: [{ type: 'local-exec', command: `cat ${localPath} >> ${project.path('log')}` }],
        });
        new Image(stack, 'vm', { name: Token.asString(Fn.file(localPath)) });
      });
    for (const content of ['a1', 'a2']) {
      define(content);
      await project.apply();
    }
    expect(fs.readFileSync(project.path('log'), 'utf8')).toBe('a1a2');
    expect(project.uploads()).toEqual(['a2=']);
    expect(server.requests[0].headers['x-key']).toBe('${a} %{b} secret');
    expect((await project.plan()).hasChanges).toBe(false);
  });

  test('an ephemeral variable may be the URL of a pinned image, which fetch then skips', async () => {
    const { server, image } = await publisher();
    const project = new CloudProject({ engine });
    project.env.TF_VAR_url = `${server.origin}/a1`;
    project.synth((stack) => {
      const url = new TerraformVariable(stack, 'url', { type: 'string' });
      url.addOverride('ephemeral', true);
      const localFilePath = image(stack, 'a1', { url: url.stringValue, remoteFileName: 'a.img' });
      new Image(stack, 'vm', { localFilePath });
    });
    await project.apply();
    expect(project.uploads()).toEqual(['vm=a1']);
    expect((await project.cli('fetch', '--engine', engine)).stdout).toMatch(/skipped/);
  });

  test('alwaysDownload serves a module, a local and a data source, in the plan and in the apply', async () => {
    const { server, image } = await publisher();
    const project = new CloudProject({ engine });
    project.write({
      'module/main.tf': `
        terraform {
          required_providers { stackit = { source = "groundwork/stackit" } }
        }
        variable "path" {}
        resource "stackit_image" "vm" {
          name            = "vm"
          local_file_path = var.path
        }`,
    });
    const define = (content: string) =>
      project.synth((stack) => {
        new LocalProvider(stack, 'local');
        const local = new TerraformLocal(stack, 'path', image(stack, content, { alwaysDownload: true }));
        const source = '../../../module';
        new TerraformHclModule(stack, 'module', {
          source,
          skipAssetCreationFromLocalModules: true,
          variables: { path: local.asString },
        });
        new TerraformOutput(stack, 'read', {
          value: new DataLocalFile(stack, 'file', { filename: local.asString }).content,
        });
      });
    define('a1');
    expect((await project.plan('-out=saved')).stdout).toContain('read = "a1"');
    project.forgetFiles();
    await project.apply('saved');
    expect(project.uploads()).toEqual(['vm=a1']);
    project.forgetFiles();
    expect((await project.plan()).hasChanges).toBe(false);
    expect(server.requests).toHaveLength(3);
    define('a2');
    await project.apply();
    expect(project.uploads()).toEqual(['vm=a2']);
    expect(project.stateText()).not.toContain(server.origin);
    project.forgetFiles();
    await project.plan('-refresh-only');

    delete server.routes['/a2'];
    project.forgetFiles();
    expect((await project.attempt('plan')).output).toMatch(/status\s+404/);
    await project.destroy();
    expect(project.uploads()).toEqual([]);
  });

  test('alwaysDownload with a token keeps that out of the state, and does not stop a destroy', async () => {
    const { server, image } = await publisher();
    const project = new CloudProject({ engine });
    project.env.TF_VAR_key = 'header-secret';
    project.synth((stack) => {
      const headers = { 'x-key': new TerraformVariable(stack, 'key', { type: 'string' }).stringValue };
      new Image(stack, 'vm', { localFilePath: image(stack, 'a1', { alwaysDownload: true, headers }) });
    });
    await project.apply();
    expect(project.uploads()).toEqual(['vm=a1']);
    expect(project.stateText()).not.toContain('header-secret');
    delete server.routes['/a1'];
    project.forgetFiles();
    await project.destroy();
    expect(project.uploads()).toEqual([]);
  });

  test('the engine enforces its own minimum version', async () => {
    const { image } = await publisher();
    const project = new CloudProject({ engine });
    project.synth((stack) => image(stack, 'a1'));
    const [extension, minimum] = engine === 'tofu' ? ['tofu', '1.11.0'] : ['tf', '1.10.0'];
    const file = path.join(project.stackFolder, `groundwork-downloaded-image.${extension}`);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(`>= ${minimum}`, '>= 99.0.0'));
    const { output } = await project.run('init', '-no-color');
    expect(output).toMatch(/(Unsupported|Incompatible) .*\n[^]*DownloadedImage needs ephemeral resources/);
  });
});
