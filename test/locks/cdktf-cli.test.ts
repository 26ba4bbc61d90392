import * as fs from 'node:fs';
import * as path from 'node:path';
import { run, succeeded } from '../support/run';
import { engines, providerMirror, root } from '../support/tools';
import { HERE, LockProject } from './support/lock-project';

const ACME_LOCAL = 'providers.example.com/acme/local';

function cdktf(project: LockProject, ...args: string[]) {
  return run('cdktf', args, { cwd: project.folder, env: project.env });
}

function install(project: LockProject): void {
  fs.mkdirSync(project.path('node_modules'));
  fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));
  for (const name of ['.bin', '@types', 'cdktf', 'constructs', 'typescript']) {
    fs.symlinkSync(path.join(root, 'node_modules', name), project.path(`node_modules/${name}`));
  }
}

/** Offers the real local provider as Acme's build for this platform. */
function publishRealProvider(project: LockProject, version: string): void {
  const releases = path.join(providerMirror, 'registry.terraform.io/hashicorp/local');
  const [found] = fs.readdirSync(releases).filter((name) => !name.endsWith('.json'));
  const folder = project.path(`plugins/${ACME_LOCAL}`);
  const [source, name] = found.endsWith('.zip')
    ? [found, `terraform-provider-local_${version}_${HERE}.zip`]
    : [`${found}/${HERE}`, `${version}/${HERE}`];
  fs.cpSync(path.join(releases, source), path.join(folder, name), { recursive: true });
}

test.each(engines)('the example goes as its README says, on %s', async (engine) => {
  const project = new LockProject({ engine });
  fs.cpSync(path.join(root, 'examples/mixed-platforms'), project.folder, { recursive: true });
  install(project);
  project.installFrom();
  // Checking the types once is enough.
  if (engine === 'tofu') project.env.TS_NODE_TRANSPILE_ONLY = 'true';
  const others = ['linux_amd64', 'darwin_arm64', 'windows_amd64'].filter((platform) => platform !== HERE);
  project.publish({ address: ACME_LOCAL, version: '2.9.0', platforms: others, packed: true });
  publishRealProvider(project, '2.9.0');

  expect(await cdktf(project, 'synth')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('lock-provider-missing'),
  });
  expect(succeeded(await project.cli('lock')).stdout.match(/ proven/g)).toHaveLength(3);
  project.env.TS_NODE_TRANSPILE_ONLY = 'true';
  succeeded(await cdktf(project, 'deploy', '--auto-approve'));
  expect(project.read('cdktf.out/stacks/main/motd.txt')).toBe('Run by the platform team\n');

  succeeded(await project.init());
  expect((await project.plan()).hasChanges).toBe(false);
});

test('the cdktf CLI keeps to the locked version under a constraint that it misreads', async () => {
  const project = new LockProject();
  install(project);
  project.write({
    'cdktf.json': JSON.stringify({
      language: 'typescript',
      app: 'node app.js',
      projectId: 'test',
      sendCrashReports: 'false',
    }),
    'app.js': `
      const { App, TerraformStack } = require('cdktf');
      const app = new App();
      new (require('cdktf-groundwork').PlatformsAspect)(app, { platforms: ['${HERE}'], mirrors: ['plugins'] });
      const local = { source: '${ACME_LOCAL}', version: '< 3.0' };
      new TerraformStack(app, 'main').addOverride('terraform.required_providers', { local });
      app.synth();`,
  });
  publishRealProvider(project, '2.0.0');
  await run(process.execPath, ['app.js'], { cwd: project.folder, env: project.env });
  succeeded(await project.cli('lock'));
  publishRealProvider(project, '2.1.0');
  expect(succeeded(await cdktf(project, 'diff')).stdout).toContain(`${ACME_LOCAL} v2.0.0`);
});
