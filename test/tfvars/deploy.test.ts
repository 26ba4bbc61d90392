import * as fs from 'node:fs';
import * as path from 'node:path';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { engines, root } from '../support/tools';

/** An app with an output for each variable. */
function appWith(variables: object, aspect = 'new TfvarsAspect(app, { files: ["named.tfvars"] })'): string {
  return `
    const { App, TerraformOutput, TerraformStack, TerraformVariable } = require('cdktf');
    const { TfvarsAspect } = require(${JSON.stringify(root)});
    const app = new App();
    ${aspect};
    const stack = new TerraformStack(app, 'main');
    const variables = Object.entries(${JSON.stringify(variables)});
    for (const [name, config] of variables) {
      new TerraformOutput(stack, 'out-' + name, { value: new TerraformVariable(stack, name, config).value });
    }
    app.synth();`;
}

function projectWith(files: Record<string, string>, options = {}): Project {
  const project = new Project(options);
  project.env.NODE_PATH = path.join(root, 'node_modules');
  const config = { language: 'typescript', app: 'node app.js', sendCrashReports: 'false', projectId: 'test' };
  project.write({ 'cdktf.json': JSON.stringify(config), 'named.tfvars': '', ...files });
  return project;
}

const inProject = (project: Project, ...args: string[]) =>
  run(process.execPath, args, { cwd: project.folder, env: project.env });
const cdktf = (project: Project, ...args: string[]) =>
  run('cdktf', args, { cwd: project.folder, env: project.env });

/** The outputs in the state, which is then removed so that the next run starts afresh. */
function takeOutputs(project: Project) {
  const { outputs } = JSON.parse(project.stateText());
  fs.rmSync(project.path('terraform.main.tfstate'));
  return Object.fromEntries(Object.entries<any>(outputs).map(([name, { value }]) => [name.slice(4), value]));
}

const APP = {
  'app.js': appWith({
    name: { type: 'string', default: 'nobody' },
    ports: { type: 'set(number)' },
    script: { type: 'string' },
    template: { type: 'string' },
    hidden: { type: 'string' },
    named: { type: 'object({ a = optional(number, 1), b = string })' },
  }),
  'terraform.tfvars':
    '\uFEFFname = "loser"\r\nports = [443, "80", 40 * 2]\r\nscript = <<-EOT\r\n  echo "$${HOME}"\r\n  EOT\r\n',
  'a.auto.tfvars': 'name = "world"',
  'b.auto.tfvars.json': '{ "template": "${x} $${y} %{z}" }',
  '.hidden.auto.tfvars': 'hidden = "seen"',
  'named.tfvars': 'named = { b = 9007199254740993 }',
};
const VALUES = {
  name: 'world',
  ports: [80, 443],
  script: 'echo "${HOME}"\r\n',
  template: '${x} $${y} %{z}',
  hidden: 'seen',
  named: { a: 1, b: '9007199254740993' },
};

test('without the aspect, plain Terraform ignores the file', async () => {
  const project = projectWith({
    'app.js': appWith({ name: { default: 'nobody' } }, ''),
    'terraform.tfvars': 'name = "world"',
  });
  succeeded(await inProject(project, 'app.js'));
  await project.apply();
  expect(takeOutputs(project)).toEqual({ name: 'nobody' });
});

test('cdktf deploy sees the values, and plain Terraform then plans no change', async () => {
  const project = projectWith(APP);
  succeeded(await cdktf(project, 'deploy', '--auto-approve'));
  expect((await project.plan()).hasChanges).toBe(false);
  expect(takeOutputs(project)).toEqual(VALUES);
});

describe.each(engines)('%s', (engine) => {
  test.each([false, true])('sees the values in a copy of the stack folder alone (hcl: %s)', async (hcl) => {
    const project = projectWith(APP, { engine, hcl });
    succeeded(await inProject(project, 'app.js'));
    const elsewhere = temporaryFolder();
    fs.cpSync(project.stackFolder, elsewhere, { recursive: true });
    for (const name of fs.readdirSync(project.folder)) fs.rmSync(project.path(name), { recursive: true });

    for (const args of [['init'], ['apply', '-auto-approve', '-input=false']]) {
      succeeded(await run(engine, [`-chdir=${elsewhere}`, ...args], { env: project.env }));
    }
    expect(takeOutputs(project)).toEqual(VALUES);
  });
});

test('groundwork vars predicts both cdktf deploy and plain Terraform where they differ', async () => {
  const names = ['autos', 'endings', 'hidden', 'named', 'flag', 'flag_wins', 'env', 'var_file', 'cli_args'];
  const sets = (value: string, ...keys: string[]) => keys.map((key) => `${key} = "${value}"\n`).join('');
  const lenient =
    'new TfvarsAspect(app, { files: ["named.tfvars"], severities: { "tfvars-precedence": "warning" } })';
  const project = projectWith({
    'app.js': appWith(Object.fromEntries(names.map((name) => [name, { type: 'string' }])), lenient),
    'terraform.tfvars': sets('tfvars', 'hidden', 'named', 'flag', 'var_file'),
    'a.auto.tfvars': sets('a', 'autos'),
    'z.auto.tfvars': sets('z', 'autos', 'endings'),
    'm.auto.tfvars.json': '{ "endings": "json" }',
    '.h.auto.tfvars': sets('hidden', 'hidden'),
    'named.tfvars': sets('named', 'named', 'flag_wins', 'cli_args'),
    'last.tfvars': sets('last', 'var_file'),
  });
  Object.assign(project.env, {
    TF_VAR_env: 'env',
    TF_VAR_named: 'env',
    TF_CLI_ARGS_apply: '-var cli_args=args',
  });
  const flags = ['--var=flag=flag', '--var=flag_wins=flag', `--var-file=${project.path('last.tfvars')}`];

  const deploy = succeeded(await cdktf(project, 'deploy', '--auto-approve', ...flags));
  const deployed = takeOutputs(project);
  await project.apply(...flags);
  const applied = takeOutputs(project);
  const { variables } = JSON.parse(succeeded(await project.cli('vars', '--json', ...flags)).stdout).stacks[0];

  expect(Object.fromEntries(variables.map(({ name, value }) => [name, value]))).toEqual(deployed);
  expect(Object.fromEntries(variables.map((each) => [each.name, (each.withoutCdktf ?? each).value]))).toEqual(
    applied,
  );
  expect(names.filter((name) => deployed[name] !== applied[name])).toEqual([
    'autos',
    'endings',
    'hidden',
    'named',
    'flag',
  ]);
  expect(deploy.output.match(/"\w+" has two values/g).sort()).toEqual(
    ['autos', 'endings', 'hidden', 'named'].map((name) => `"${name}" has two values`),
  );
});

test('an error fails cdktf synth', async () => {
  const project = projectWith({
    'app.js': appWith({ port: { type: 'number' } }),
    'terraform.tfvars': 'port = "x"',
  });
  const { status, output } = await cdktf(project, 'synth');
  expect(status).toBe(1);
  expect(output).toContain('terraform.tfvars:1: "port" must be a number');
});
