// The cdktf CLI orders a deploy, and refuses a destroy, by the dependencies in the manifest.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import * as groundwork from 'cdktf-groundwork';
import { PlainResource } from '../../src/cdktf/blocks';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { root } from '../support/tools';

const where = (nodeName: string) => ({ nodeName, datastoreId: 'local' });
const content = () => groundwork.SnippetContent.cloudConfig({ packages: ['nginx'] });
const checksum = () => groundwork.Checksum.sha256('0'.repeat(64));
const url = (host: string) => `https://${host}/disk.qcow2`;
const target = (host: string) => groundwork.Target.ssh({ host, configFile: 'ssh_config' });

/** Each gets a value, which may come from another stack. */
const USES = {
  SyncedDirectory: (stack, value) =>
    new groundwork.SyncedDirectory(stack, 'it', {
      source: 'site',
      destination: '/srv/a',
      target: target(value),
    }),
  SyncedFile: (stack, value) =>
    new groundwork.SyncedFile(stack, 'it', { content: value, destination: '/etc/motd', target: target('a') }),
  DownloadedImage: (stack, value) =>
    new groundwork.DownloadedImage(stack, 'it', {
      url: url(value),
      checksum: checksum(),
      cacheDirectory: 'cache',
    }),
  SnippetFile: (stack, value) =>
    new groundwork.SnippetFile(stack, 'it', { ...where(value), content: content() }),
  CloudInitDisk: (stack, value) =>
    new groundwork.CloudInitDisk(stack, 'it', { ...where(value), userData: content() }),
  ProxmoxImage: (stack, value) =>
    new groundwork.ProxmoxImage(stack, 'it', {
      ...where(value),
      url: url('example.com'),
      checksum: checksum(),
    }),
};
const ASPECTS = {
  TfvarsAspect: (stack) => new groundwork.TfvarsAspect(stack).readAll(stack),
  PlatformsAspect: (stack) => new groundwork.PlatformsAspect(stack, { platforms: ['linux_amd64'] }),
  DatastoreAspect: (stack) => new groundwork.DatastoreAspect(stack),
};

function synthesize(define: (stack: TerraformStack, infra: TerraformStack) => void) {
  const project = new Project();
  project.write({ 'site/index.html': 'hello', ssh_config: '' });
  project.synth((stack, app) => define(stack, new TerraformStack(app, 'infra')));
  const read = (name: string) => JSON.parse(fs.readFileSync(project.path(`cdktf.out/${name}`), 'utf8'));
  return {
    dependencies: read('manifest.json').stacks.main.dependencies,
    config: read('stacks/main/cdk.tf.json'),
  };
}

beforeAll(() => void jest.spyOn(console, 'warn').mockImplementation(() => {}));

test('every construct and aspect is listed here', () => {
  const isListed = ([name, each]: [string, any]) =>
    name !== 'CheckingAspect' && each.prototype?.toString && (each.isConstruct || each.prototype.visit);
  const names = Object.entries(groundwork)
    .filter(isListed)
    .map(([name]) => name);
  expect(Object.keys({ ...USES, ...ASPECTS }).sort()).toEqual(names.sort());
});

test.each(Object.entries({ ...USES, ...ASPECTS }))('%s keeps a dependency that is added later', (_, use) => {
  const { dependencies } = synthesize((stack, infra) => {
    use(stack, 'example.com');
    stack.addDependency(infra);
  });
  expect(dependencies).toEqual(['infra']);
});

describe.each(Object.entries(USES))('%s', (name, use) => {
  test('depends on the stack whose value it uses', () => {
    const { dependencies } = synthesize((stack, infra) => {
      use(stack, new PlainResource(infra, 'vm', 'terraform_data', () => ({})).getStringAttribute('output'));
    });
    expect(dependencies).toEqual(['infra']);
  });

  test('works in dependsOn, and takes an override', () => {
    const { config } = synthesize((stack) => {
      const construct = use(stack, 'example.com');
      construct.addOverride('marker', 'overridden');
      expect(construct.node.defaultChild.toTerraform).toBeDefined();
      const after = new PlainResource(stack, 'after', 'terraform_data', () => ({}), [], {
        dependsOn: [construct],
      });
      after.overrideLogicalId('after');
    });
    const address = config.resource.terraform_data.after.depends_on[0].replace(/^\$\{|\}$/g, '').split('.');
    const blocks = ['data', 'ephemeral'].includes(address[0]) ? config : config.resource;
    expect(address.reduce((block, step) => block[step], blocks)).toBeDefined();
    expect(JSON.stringify(config)).toContain('"marker":"overridden"');
  });

  test('says that it belongs in a stack', () => {
    expect(() => synthesize((stack) => use(stack.node.root, 'example.com'))).toThrow(
      `${name} belongs in a stack`,
    );
  });
});

test('the cdktf CLI deploys the stacks in order, and refuses to destroy the first alone', async () => {
  const project = new Project();
  const app = `
    const { App, TerraformResource, TerraformStack } = require('cdktf');
    const { SyncedDirectory, Target } = require(${JSON.stringify(root)});
    const app = new App();
    const vm = new TerraformResource(new TerraformStack(app, 'infra'), 'vm', { terraformResourceType: 'terraform_data' });
    vm.addOverride('input', process.env.HOME + '/site');
    const destination = vm.getStringAttribute('output');
    new SyncedDirectory(new TerraformStack(app, 'web'), 'site', { source: 'site', destination, target: Target.local() });
    app.synth();`;
  const config = { language: 'typescript', app: 'node app.js', projectId: 'test', sendCrashReports: 'false' };
  project.write({ 'cdktf.json': JSON.stringify(config), 'app.js': app, 'site/index.html': 'hello' });
  const env = { ...project.env, NODE_PATH: path.join(root, 'node_modules') };
  const cdktf = (...args: string[]) =>
    run('cdktf', [...args, '--auto-approve'], { cwd: project.folder, env });

  succeeded(await cdktf('deploy', '*'));
  expect(fs.readFileSync(path.join(project.home, 'site/index.html'), 'utf8')).toBe('hello');
  const refused = await cdktf('destroy', 'infra');
  expect(refused.output).toMatch(/stacks are not included in the stacks to run: web/);
  expect(refused.status).toBe(1);
});
