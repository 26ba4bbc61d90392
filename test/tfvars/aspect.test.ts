import * as fs from 'node:fs';
import { Aspects, TerraformLocal, TerraformOutput, TerraformStack } from 'cdktf';
import { PlatformsAspect, TfvarsAspect } from 'cdktf-groundwork';
import { Construct } from 'constructs';
import { Project } from '../support/project';
import { engines } from '../support/tools';
import { check, declareAll, delivered, deliveredPath, synthesize } from './support';

test('each stack gets its own values only, readable by the owner only', () => {
  const project = new Project();
  project.write({
    'terraform.tfvars': 'a = 1 # why\nb = 2\nshared = 3\n',
    'z.auto.tfvars.json': '{"shared": "${x}"}',
  });
  const { findings } = synthesize(project, (stack, app) => {
    new TfvarsAspect(app);
    declareAll(stack, { a: {}, shared: {} });
    declareAll(new TerraformStack(app, 'later'), { b: {}, unset: { default: 1 } });
    new TerraformStack(app, 'empty');
  });
  expect(findings).toEqual([]);
  expect(delivered(project)).toBe('a = 1\nshared = "$\\u007bx}"\n');
  expect(delivered(project, 'later')).toBe('b = 2\n');
  expect(delivered(project, 'empty')).toBeUndefined();
  expect(fs.statSync(deliveredPath(project)).mode & 0o777).toBe(0o600);
});

test('the nearest aspect chooses the files, and later files win', () => {
  const project = new Project();
  project.write({ 'common.tfvars': 'size = 1\nzone = "a"', 'env/prod.tfvars': 'size = 9' });
  const { findings } = synthesize(project, (stack, app) => {
    const prod = new TerraformStack(app, 'prod');
    new TfvarsAspect(prod, { files: ['common.tfvars', 'env/prod.tfvars'] });
    Aspects.of(prod).add(new TfvarsAspect(app, { files: ['common.tfvars'] }));
    for (const each of [stack, prod]) declareAll(each, { size: {}, zone: {} });
  });
  expect(findings).toEqual([]);
  expect(delivered(project)).toBe('size = 1\nzone = "a"\n');
  expect(delivered(project, 'prod')).toBe('size = 9\nzone = "a"\n');
});

test("a stack's own requireValues overrides the App's", () => {
  const { findings } = synthesize(new Project(), (stack, app) => {
    new TfvarsAspect(app, { requireValues: true });
    new TfvarsAspect(stack, { requireValues: false });
    for (const each of [stack, new TerraformStack(app, 'strict')]) declareAll(each, { size: {} });
  });
  expect(findings).toMatchObject([
    { location: 'strict/size', severity: 'error' },
    { location: 'main/size', severity: 'warning' },
  ]);
});

test('a file may lie in the home folder', () => {
  const project = new Project();
  fs.writeFileSync(`${project.home}/mine.tfvars`, 'size = 4\n');
  const home = jest.spyOn(require('node:os'), 'homedir').mockReturnValue(project.home);
  expect(check({ size: {} }, {}, { files: ['~/mine.tfvars'] }, project).findings).toEqual([]);
  home.mockRestore();
  expect(delivered(project)).toBe('size = 4\n');
});

test('a token as a file, a scope inside a stack and a second aspect on one scope are refused', () => {
  new Project().synth((stack) => {
    const [stage] = declareAll(stack, { stage: { default: 'dev' } });
    expect(() => new TfvarsAspect(stack, { files: [`${stage}.tfvars`] })).toThrow('cannot be tokens');
    expect(() => new TfvarsAspect(stack, { files: [process.env.UNSET] })).toThrow('that is no path');
    expect(() => new TfvarsAspect(new Construct(stack, 'part'))).toThrow('the App or a stack, not main/part');
    const aspect = new TfvarsAspect(stack);
    expect(() => aspect.read('stage')).toThrow('takes the TerraformVariable itself');
    expect(() => new TfvarsAspect(stack)).toThrow('already a TfvarsAspect on main');
  });
});

describe('nothing stale stays behind', () => {
  const variables = { a: { default: 0 }, b: { default: 0 } };
  let project: Project;
  beforeEach(() => {
    project = check(variables, { 'terraform.tfvars': 'a = 1\nb = 2\n' }).project;
  });

  test('when a value or the file goes', () => {
    check(variables, { 'terraform.tfvars': 'b = 3\n' }, {}, project);
    expect(delivered(project)).toBe('b = 3\n');
    fs.rmSync(project.path('terraform.tfvars'));
    check(variables, {}, {}, project);
    expect(delivered(project)).toBeUndefined();
  });

  test('when the aspect no longer covers the stack', () => {
    synthesize(project, (stack, app) => {
      declareAll(stack, variables);
      new TfvarsAspect(new TerraformStack(app, 'other'));
    });
    expect(delivered(project)).toBeUndefined();
  });

  test('when the app keeps only another aspect', async () => {
    synthesize(project, (stack, app) => {
      declareAll(stack, variables);
      new PlatformsAspect(app, { platforms: ['linux_amd64'] });
    });
    expect(fs.readdirSync(project.stackFolder)).toEqual(['cdk.tf.json']);
    expect((await project.cli('vars')).stderr).toContain('Add a TfvarsAspect');
  });

  test.each(engines.flatMap((engine) => [false, true].map((hcl) => ({ engine, hcl }))))(
    'when none of our code runs any more, the engine refuses the old values (%j)',
    async (options) => {
      project = new Project(options);
      project.write({ 'terraform.tfvars': 'a = 41\n' });
      const define = (stack) => {
        const [a] = declareAll(stack, { a: { default: 7 } });
        new TerraformOutput(stack, 'out', { value: new TerraformLocal(stack, 'copy', a.value).expression });
      };
      project.synth((stack) => [new TfvarsAspect(stack), define(stack)]);
      expect((await project.plan()).stdout).toContain('out = 41');

      project.synth(define);
      const { status, output } = await project.run('plan', '-no-color');
      expect(status).toBe(1);
      expect(output).toContain('groundwork.auto.tfvars is stale');

      for (const name of ['groundwork.auto.tfvars', 'groundwork_override.tf'])
        fs.rmSync(`${project.stackFolder}/${name}`);
      expect((await project.plan()).stdout).toContain('out = 7');
    },
  );

  test.each([
    ['a syntax error', 'a = [\n', 'A variables file could not be read'],
    ['a wrong value', 'a = oops\n', 'Variables not allowed'],
  ])('after %s, Terraform refuses to plan with old values or with none', async (_, content, reason) => {
    expect(check(variables, { 'terraform.tfvars': content }, {}, project).error).toBeDefined();
    const { status, output } = await project.attempt('plan');
    expect(status).toBe(1);
    expect(output).toContain(reason);
  });
});

test('app code reads converted values', () => {
  const project = new Project();
  project.write({ 'terraform.tfvars': 'replicas = "3"\nweb = {}\nid = 9007199254740993\ntoken = "t"\n' });
  synthesize(project, (stack, app) => {
    const aspect = new TfvarsAspect(app);
    const [replicas, token, unset] = declareAll(stack, {
      replicas: { type: 'number' },
      token: { sensitive: true },
      unset: {},
      web: { type: 'object({ port = optional(number, 80) })' },
      id: { type: 'number' },
      zones: { type: 'set(string)', default: ['b', 'a', 'b'] },
    });
    expect([replicas, token, unset].map((variable) => aspect.read(variable))).toEqual([3, 't', undefined]);
    expect(aspect.readAll(stack)).toEqual({
      replicas: 3,
      web: { port: 80 },
      id: '9007199254740993',
      zones: ['a', 'b'],
    });
  });
});

test('under --hcl, a default that cdktf leaves out is missing for Terraform and for us', async () => {
  const { findings, project } = check({ a: { default: false } }, {}, {}, new Project({ hcl: true }));
  expect(findings).toMatchObject([{ ruleId: 'tfvars-missing' }]);
  expect((await project.attempt('plan')).output).toContain('No value for required variable');
});
