import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { TfvarsAspect } from 'cdktf-groundwork';
import { Project } from '../support/project';
import { check, declareAll, delivered, synthesize } from './support';

function filesWithSecret(project: Project): string[] {
  const folder = project.path('cdktf.out');
  return (fs.readdirSync(folder, { recursive: true }) as string[]).filter((name) => {
    const file = path.join(folder, name);
    return fs.statSync(file).isFile() && fs.readFileSync(file, 'utf8').includes('hunter2');
  });
}

const failing = (condition: string) => [
  { condition: `\${${condition}}`, errorMessage: 'Not ${var.secret}.' },
];

test.each([
  ['tfvars-sensitive', {}, '"hunter2"'],
  ['tfvars-type', { type: 'number' }, '"hunter2"'],
  ['tfvars-type', { type: 'map(number)' }, '{ hunter2 = "x" }'],
  ['tfvars-expression', {}, 'hunter2'],
  ['tfvars-expression', {}, 'hunter2("x")'],
  ['tfvars-expression', {}, '{ a = 1 }["hunter2"]'],
  ['tfvars-dropped-attribute', { type: 'object({})' }, '{ hunter2 = 1 }'],
  ['tfvars-windows-path', {}, '{ hunter2 = "C:\\thunter2" }'],
  ['tfvars-validation', { validation: failing('var.secret == ""') }, '"hunter2"'],
  ['tfvars-validation', { validation: failing('tonumber(var.secret) > 0') }, '"hunter2"'],
  ['tfvars-undeclared', {}, '1\nsecert = "hunter2"'],
])('%s shows and writes no secret (%j, %s)', async (rule, config, value) => {
  const files = { 'terraform.tfvars': `secret = ${value}\n` };
  const { ruleIds, shown, project } = check({ secret: { ...config, sensitive: true } }, files);
  expect(ruleIds).toContain(rule);
  expect(shown).not.toContain('hunter2');
  expect(filesWithSecret(project)).toEqual([]);
  for (const args of [[], ['--json']]) {
    const { output } = await project.cli('vars', ...args);
    expect(output).toContain('secret');
    expect(output).not.toContain('hunter2');
  }
});

test("another variable's message does not show it either", () => {
  const variables = { secret: { sensitive: true }, a: { validation: failing('var.a != var.secret') } };
  const { shown } = check(variables, { 'terraform.tfvars': 'secret = "hunter2"\na = "hunter2"' });
  expect(shown).toContain('"a" fails its validation: Not ${var.secret}.');
});

test('the finding says how to supply the value', () => {
  const { findings } = check(
    { secret: { sensitive: true, default: 'x' } },
    { 'terraform.tfvars': 'secret = "y"' },
  );
  expect(findings).toMatchObject([
    {
      severity: 'warning',
      message: expect.stringContaining('takes the default'),
      remedy: expect.stringContaining('TF_VAR_secret'),
    },
  ]);
});

test('a name that one stack calls sensitive or ephemeral is kept from all', () => {
  const project = new Project();
  project.write({ 'terraform.tfvars': 'a = "hunter2"\nb = "hunter2"\n' });
  synthesize(project, (stack, app) => {
    new TfvarsAspect(app);
    declareAll(stack, { a: { sensitive: true }, b: {} })[1].addOverride('ephemeral', true);
    declareAll(new TerraformStack(app, 'other'), { a: {}, b: {} });
  });
  expect(filesWithSecret(project)).toEqual([]);
});

test('readAll and the errors of read keep what another stack calls sensitive', () => {
  const project = new Project();
  project.write({ 'terraform.tfvars': 'a = "hunter2"\nb = { hunter2 = "x" }\nc = 1\n' });
  const { findings } = synthesize(project, (stack, app) => {
    const aspect = new TfvarsAspect(app);
    const [, b] = declareAll(stack, { a: {}, b: { type: 'map(number)' }, c: {} });
    const secret = { sensitive: true };
    const [, ephemeral, renamed] = declareAll(new TerraformStack(app, 'other'), {
      a: secret,
      b: {},
      d: secret,
    });
    ephemeral.addOverride('ephemeral', true);
    expect(aspect.readAll(stack)).toEqual({ c: 1 });
    expect(() => aspect.read(b)).toThrow('"b"[...] must be a number');
    renamed.overrideLogicalId('late');
  });
  expect(findings).toContainEqual(expect.objectContaining({ ruleId: 'tfvars-missing', subject: 'late' }));
});

test('a sensitive default stays in the configuration alone', () => {
  const { project } = check({ secret: { sensitive: true, default: 'hunter2' } }, {});
  expect(filesWithSecret(project)).toEqual([path.join('stacks', 'main', 'cdk.tf.json')]);
});

test('deliverSensitive copies the value, and turning it off takes the copy back', () => {
  const variables = { secret: { sensitive: true } };
  const { project, findings } = check(
    variables,
    { 'terraform.tfvars': 'secret = "hunter2"' },
    { deliverSensitive: true },
  );
  expect(findings).toEqual([]);
  expect(delivered(project)).toBe('secret = "hunter2"\n');

  check(variables, {}, {}, project);
  expect(filesWithSecret(project)).toEqual([]);
});
