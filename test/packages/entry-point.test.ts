// The ways in which apps load the package.
import * as fs from 'node:fs';
import * as path from 'node:path';
import * as groundwork from 'cdktf-groundwork';
import { build } from 'esbuild';
import { zipOf } from '../locks/support/zip';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { root } from '../support/tools';

/** Uses each part that is loaded late, or that starts a program. */
const APP = `
  const { App, TerraformStack, TerraformVariable } = require('cdktf');
  const groundwork = require('cdktf-groundwork');
  const app = new App();
  const stack = new TerraformStack(app, 'main');
  new groundwork.TfvarsAspect(app);
  const name = new TerraformVariable(stack, 'name', { default: 'unset' });
  name.addValidation({ condition: '\${can(regex("^[a-z]+$", var.name))}', errorMessage: 'Letters only.' });
  new groundwork.SyncedDirectory(stack, 'site', {
    source: 'site',
    exclude: ['*.log'],
    destination: process.env.HOME + '/site',
    target: groundwork.Target.local(),
    generatedFiles: [{ path: 'name', content: name.stringValue }],
  });
  const other = new TerraformStack(app, 'other');
  other.addOverride('terraform.required_providers.demo.source', 'example.com/acme/demo');
  new groundwork.PlatformsAspect(other, { platforms: ['linux_amd64'], mirrors: ['plugins'] });
  new groundwork.DatastoreAspect(other);
  const content = groundwork.SnippetContent.cloudConfig({ packages: ['nginx'] });
  new groundwork.SnippetFile(new TerraformStack(app, 'third'), 'a', { nodeName: 'a', datastoreId: 'local', content });
  console.log(groundwork.Findings.of(app).collect().map(({ ruleId }) => ruleId).join());`;

function projectWith(app: string) {
  const project = new Project();
  project.write({
    'app.js': app,
    'site/index.html': 'hello',
    'terraform.tfvars': 'name = "web"\n',
    'plugins/example.com/acme/demo/terraform-provider-demo_1.0.0_linux_amd64.zip': zipOf({
      'terraform-provider-demo': 'a program',
    }),
    '.terraform.lock.hcl': `provider "example.com/acme/demo" {\n  version = "1.0.0"\n  hashes = ["h1:${'A'.repeat(43)}="]\n}\n`,
  });
  fs.mkdirSync(project.path('node_modules'));
  fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));
  fs.symlinkSync(path.join(root, 'node_modules/cdktf'), project.path('node_modules/cdktf'));
  const node = (...args: string[]) => run(process.execPath, args, { cwd: project.folder, env: project.env });
  return { project, node };
}

async function expectDeployed(project: Project) {
  await project.apply();
  expect(fs.readFileSync(path.join(project.home, 'site/name'), 'utf8')).toBe('web');
}

test('an ES module can import every export by name', async () => {
  const names = Object.keys(groundwork).filter((name) => name !== 'default');
  expect(names).toContain('SyncedDirectory');
  const script = `import { ${names} } from 'cdktf-groundwork'; console.log([${names}].every(Boolean));`;
  const { stdout } = await projectWith('').node('--input-type=module', '--eval', script);
  expect(stdout).toBe('true\n');
});

test('an app works as one minified file, where Node generates no code from strings', async () => {
  const { project, node } = projectWith(APP);
  const outfile = project.path('bundle.js');
  await build({
    entryPoints: [project.path('app.js')],
    bundle: true,
    minify: true,
    platform: 'node',
    outfile,
  });
  fs.rmSync(project.path('node_modules'), { recursive: true });
  const { stdout } = succeeded(await node('--disallow-code-generation-from-strings', outfile));
  // The package's hash is not the locked one, which shows that it was hashed.
  expect(stdout).toMatch(/^lock-(package-changed|platform-missing)\n$/);
  await expectDeployed(project);
});

test.each([
  ['before', 'new App();'],
  ['after', 'content });\n'],
])(
  'a second copy of the library, used %s the first, shares its aspects and its runner',
  async (_, anchor) => {
    const second = `
    const copy = require('./copy/lib');
    const where = app.node.tryFindChild('main') ?? new TerraformStack(app, 'early');
    const props = { source: 'site', destination: process.env.HOME + '/copy', target: copy.Target.local() };
    new copy.SyncedDirectory(where, 'shared', props);
    copy.Findings.of(app).overrideSeverity('lock-platform-missing', 'info');
    copy.Findings.of(where).report('acme/copy', { message: 'Seen.', remedy: 'None.' });`;
    const { project, node } = projectWith(APP.replace(anchor, anchor + second));
    fs.cpSync(path.join(root, 'lib'), project.path('copy/lib'), { recursive: true });
    fs.symlinkSync(path.join(root, 'node_modules'), project.path('copy/node_modules'));
    expect(succeeded(await node('app.js')).stdout).toContain('acme/copy');
    await expectDeployed(project);
  },
);

test('a release that keeps its state in another form is refused', async () => {
  const other = "Object.defineProperty(app, Symbol.for('cdktf-groundwork/state-version'), { value: 0 });";
  const { node } = projectWith(APP.replace('new App();', `new App(); ${other}`));
  expect((await node('app.js')).stderr).toContain('two releases of cdktf-groundwork');
});
