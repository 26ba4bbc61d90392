import * as fs from 'node:fs';
import * as http from 'node:http';
import { TerraformHclModule, TerraformStack } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { succeeded } from '../support/run';
import { engines, providerMirror } from '../support/tools';
import {
  DEMO,
  demoStack,
  ELSEWHERE,
  HERE,
  LOCK,
  LockProject,
  RECORD,
  requireProviders,
} from './support/lock-project';
import { zipOf } from './support/zip';

const requiring = (name: string, rest = '') =>
  `terraform {\n  required_providers {\n    ${name} = { source = "example.test/acme/${name}"${rest} }\n  }\n}\n`;

const served = new Map<string, Buffer>();
const server = http.createServer(({ url }, response) => {
  const zip = served.get(url.split('?')[0]);
  response.writeHead(zip ? 200 : 404).end(zip);
});
const hostOfModules = () => `127.0.0.1:${(server.address() as any).port}`;

beforeAll((done) => void server.listen(0, '127.0.0.1', done));
afterAll(() => void server.close());

describe.each(engines)('%s', (engine) => {
  const host = engine === 'tofu' ? 'registry.opentofu.org' : 'registry.terraform.io';

  test.each([false, true])(
    "each stack gets its own entries, the library's included (HCL: %s)",
    async (hcl) => {
      const project = new LockProject({ engine, hcl });
      project.publish();
      project.installFrom(
        ...[project.path('plugins'), providerMirror].map((at) => `filesystem_mirror { path = "${at}" }`),
      );
      await project.locked({ platforms: [HERE], mirrors: ['plugins', providerMirror] }, (stack, app) => {
        demoStack(stack);
        new TerraformStack(app, 'empty');
        const image = { url: 'https://images.example.test/a.img', checksum: Checksum.sha256('a'.repeat(64)) };
        new DownloadedImage(new TerraformStack(app, 'image'), 'image', image);
      });
      const stacks = ['main', 'empty', 'image'];
      expect(stacks.map((name) => project.delivered(name))).toEqual([
        [DEMO],
        [],
        [`${host}/hashicorp/local`],
      ]);
      for (const name of stacks) succeeded(await project.init(name));
    },
  );

  test('local modules count, however they name their providers', async () => {
    const project = new LockProject({ engine });
    for (const name of ['nested', 'chosen', 'overriding', 'tofu', 'notofu', 'beside'])
      project.publish({ address: `example.test/acme/${name}` });
    for (const name of ['implied', 'legacy', 'checked', 'block', 'json'])
      project.publish({ address: `${host}/hashicorp/${name}` });
    project.publish({ address: 'example.test/acme/nested', version: '2.0.0' });
    project.write({
      'cdktf.out/stacks/main/beside.tf': requiring('beside'),
      'cdktf.out/stacks/main/modules/a/main.tf': `
        terraform {
          required_providers {
            chosen = { source = "example.test/acme/chosen" }
            legacy = "~> 1"
            overriding = { source = "example.test/acme/overridden" }
          }
        }
        resource "implied_thing" "x" { count = length(["\${path.module}"]) }
        resource "other_thing" "x" { provider = chosen }
        resource "terraform_data" "x" {}
        provider "block" { alias = "x" }
        check "c" {
          data "checked_thing" "x" {}
          assert {
            condition     = data.checked_thing.x.ok
            error_message = "No."
          }
        }
        module "b" { source = "../b" }`,
      'cdktf.out/stacks/main/modules/a/x_override.tf': requiring('overriding'),
      'cdktf.out/stacks/main/modules/a/.hidden.tf': requiring('hidden'),
      'cdktf.out/stacks/main/modules/b/main.tf': `\ufeff${requiring('nested', ', version = "< 2"')}module "c" { source = "./c" }`,
      'cdktf.out/stacks/main/modules/b/more.tf.json':
        '{ "data": [{ "json_thing": { "x": {} } }], "//": "comment" }',
      'cdktf.out/stacks/main/modules/b/c/main.tf': requiring('notofu'),
      'cdktf.out/stacks/main/modules/b/c/main.tofu': requiring('tofu'),
    });
    await project.locked({}, (stack) => {
      new TerraformHclModule(stack, 'a', { source: './modules/a', skipAssetCreationFromLocalModules: true });
    });
    expect(project.delivered()).toHaveLength(10);
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE]));
    succeeded(await project.init());
  });

  test("a remote module's providers count once recorded, and until then nothing is dropped", async () => {
    const project = new LockProject({ engine });
    const [outer, inner, surplus] = ['outer', 'inner', 'surplus'].map((name) => `example.test/acme/${name}`);
    for (const address of [outer, inner, surplus]) project.publish({ address });
    served.set('/inner.zip', zipOf({ 'main.tf': requiring('inner', ', version = "1.0.0"') }));
    const main = `${requiring('outer', ', configuration_aliases = [outer.east]')}module "local" { source = "./local" }`;
    const local = `module "inner" { source = "http://${hostOfModules()}/inner.zip" }`;
    served.set('/outer.zip', zipOf({ 'main.tf': main, 'local/main.tf': local }));
    const withModule = (stack) => {
      requireProviders(stack, { [outer]: '' });
      stack.addOverride('provider.outer', [{ alias: 'east' }]);
      const source = `http://${hostOfModules()}/outer.zip?token=hunter2`;
      stack.addOverride('module.m', { source, providers: { 'outer.east': 'outer.east' } });
    };
    await project.locked({}, (stack) => requireProviders(stack, { [outer]: '', [surplus]: '' }));

    expect(project.check({}, withModule)).toMatchObject({ error: undefined, rules: ['lock-module-unknown'] });
    succeeded(await project.init('main', []));
    project.check({}, withModule);
    expect(project.delivered()).toEqual([inner, outer, surplus]);

    const { output } = succeeded(await project.cli('lock'));
    expect(output + project.read(RECORD)).not.toContain('hunter2');
    expect(project.check({}, withModule).rules).toEqual([]);
    expect(project.delivered()).toEqual([inner, outer]);
    succeeded(await project.init());

    served.clear();
    succeeded(await project.cli('lock'));
    fs.rmSync(project.path(RECORD));
    const failed = await project.cli('lock');
    expect([failed.status, failed.stdout]).toEqual([
      1,
      expect.stringContaining('could not fetch the module'),
    ]);
    expect(failed.output).not.toContain('hunter2');
  });
});

test('a module that cdktf copies into the stack counts', async () => {
  const project = new LockProject();
  project.publish();
  project.write({ 'modules/own/main.tf': requiring('demo') });
  project.env.CDKTF_CONTEXT_JSON = JSON.stringify({ cdktfRelativeModules: ['./modules/own'] });
  await project.locked({}, (stack) => void new TerraformHclModule(stack, 'own', { source: './modules/own' }));
  expect(project.delivered()).toEqual([DEMO]);
  succeeded(await project.init());
});

test('a folder that is named like a configuration file is skipped, as the engines skip it', async () => {
  const project = new LockProject();
  project.publish();
  project.write({ 'cdktf.out/stacks/main/docs.tf/README.md': '' });
  await project.locked();
  expect(project.check().rules).toEqual([]);
  succeeded(await project.init());
});

test('a module that cannot be read is unknown, and nothing is dropped', async () => {
  const project = new LockProject();
  project.publish();
  await project.locked();
  project.write({ 'cdktf.out/stacks/main/bad/main.tf': '\nresource {' });
  const { findings, error } = project.check({}, (stack) => {
    stack.addOverride('module', {
      bad: { source: './bad' },
      gone: { source: './gone' },
      set: { source: '${var.x}' },
    });
  });
  expect(error).toBeUndefined();
  expect(findings.map(({ message }) => message)).toEqual(
    ['bad/main.tf:2', 'no such file', 'computed'].map((cause) => expect.stringContaining(cause)),
  );
  expect(project.delivered()).toEqual([DEMO]);
});
