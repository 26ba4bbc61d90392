import * as fs from 'node:fs';
import { Project } from '../support/project';
import { run } from '../support/run';
import { root } from '../support/tools';
import { check } from './support';

const VARIABLES = {
  region: { type: 'string', default: 'us' },
  replicas: {
    type: 'number',
    default: 1,
    validation: [{ condition: '${var.replicas < 9}', errorMessage: 'Too many.' }],
  },
  token: { sensitive: true },
  zones: { type: 'list(string)', default: ['a'] },
};
const FILES = {
  'terraform.tfvars': 'region = "eu"\ntoken = "hunter2"\n',
  'prod.auto.tfvars': '\nregion = "ap"\n',
};

test('shows values, sources, what lost, and where --var would lose', async () => {
  const { project } = check(VARIABLES, FILES);
  Object.assign(project.env, { TF_VAR_region: 'sa', TF_VAR_replicas: '2' });
  const { status, stdout } = await project.cli('vars', '--var', 'region=af', '--var', 'replicas=3');
  expect(stdout).toBe(`Stack main
  region = "ap"
      from prod.auto.tfvars:2, over terraform.tfvars:1, --var, TF_VAR_region, default
      without the cdktf CLI: "af" from --var
  replicas = 3
      from --var, over TF_VAR_replicas, default
  token = (sensitive)
      from terraform.tfvars:2
      without the cdktf CLI: (not set)
  zones = ["a"]
      from default

prod.auto.tfvars:2: warning: Under the cdktf CLI, --var region loses to this line. [tfvars-flag-loses]
  fix: Remove the line, or pass the value in a last --var-file.
`);
  expect(status).toBe(0);
});

test('works after a failed synth, and reads the files as they are now', async () => {
  const { project, error } = check(VARIABLES, { 'terraform.tfvars': 'region = "' });
  expect(error).toBeDefined();
  project.write({ 'terraform.tfvars': 'zones = ["b"]\ntoken = 1' });
  const { stacks } = JSON.parse((await project.cli('vars', 'main', '--json')).stdout);
  expect(stacks[0].variables.at(-1)).toEqual({
    name: 'zones',
    sensitive: false,
    value: ['b'],
    source: 'terraform.tfvars:1',
    overrode: ['default'],
  });
});

test('follows the output folder of cdktf.json', async () => {
  const { project } = check(VARIABLES, FILES);
  fs.renameSync(project.path('cdktf.out'), project.path('built'));
  project.write({ 'cdktf.json': '{ "output": "built" }' });
  expect((await project.cli('vars')).stdout).toContain('region = "ap"');
});

test.each([
  [['--var', 'replicas=many'], '"replicas" from --var must be a number'],
  [['--var', 'replicas=10'], '"replicas" from --var fails its validation: Too many.'],
  [['--var', 'zones=[a'], 'The value of "zones" from --var cannot be computed'],
  [['--var', 'regoin=eu'], 'Did you mean "region"?'],
  [['--var', 'hunter2'], '--var takes NAME=VALUE'],
  [['--var-file', 'gone.tfvars'], 'gone.tfvars: error: The file does not exist'],
  [['mian'], 'Did you mean "main"?'],
])('%j fails', async (args, message) => {
  const { status, output } = await check(VARIABLES, FILES).project.cli('vars', ...args);
  expect(output).toContain(message);
  expect(output).not.toContain('hunter2');
  expect(status).toBe(1);
});

test("reads the app's files from whichever folder it is run in", async () => {
  const { project } = check(VARIABLES, FILES);
  const args = [`${root}/lib/cli.cjs`, 'vars', '--json', '--output', project.path('cdktf.out')];
  const { stdout } = await run(process.execPath, args, { cwd: project.home, env: project.env });
  expect(JSON.parse(stdout).stacks[0].variables[0]).toMatchObject({ name: 'region', value: 'ap' });
});

test('fails for a required variable that nothing sets', async () => {
  const { status, output } = await check(VARIABLES, {}).project.cli('vars');
  expect(output).toContain('"token" is required, and nothing sets it');
  expect(status).toBe(1);
});

test.each([
  [{}, 'run cdktf synth first'],
  [{ 'cdktf.out/groundwork-variables.json': '{ "version": 2 }' }, 'another release'],
  [{ 'cdktf.out/groundwork-variables.json': '{ "vers' }, 'damaged'],
])('needs a record that it can read (%j)', async (files, message) => {
  const project = new Project();
  project.write(files);
  expect(await project.cli('vars')).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});
