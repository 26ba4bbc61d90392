import { Fn, Op, RemoteBackend, TerraformOutput, TerraformStack, TerraformVariable } from 'cdktf';
import { Suppressions, TfvarsAspect } from 'cdktf-groundwork';
import { Construct } from 'constructs';
import { Project } from '../support/project';
import { check, declareAll, synthesize } from './support';

const SERVERS = 'map(object({ port = number, name = optional(string) }))';
const validated = (condition: string, more = {}) => ({
  validation: [{ condition: `\${${condition}}`, errorMessage: 'Not ${var.a}.' }],
  ...more,
});

test('a wrong type is reported at the line of the member, with every other finding', () => {
  const { error, ruleIds } = check(
    { servers: { type: SERVERS }, zone: {} },
    { 'terraform.tfvars': 'servers = {\n  web = {\n    port = "http"\n  }\n}\nzone = west\n' },
  );
  expect(ruleIds).toEqual(['tfvars-type', 'tfvars-expression']);
  expect(error.message).toContain(
    'terraform.tfvars:3: error: "servers"["web"].port must be a number, but is text that spells none. [tfvars-type]\n' +
      `  fix: Give "servers" a value of the type ${SERVERS}.`,
  );
});

test.each([
  [{ type: 'strnig', default: 'x' }, 'The type of "a" is invalid'],
  [{ type: 'list(number)', default: [1, 'x'] }, 'The default of "a"[1] must be a number'],
  [{ type: 'object({ b = optional(bool, 2) })', default: {} }, 'A default in the declaration of "a"'],
])('the declaration %j is refused', (config, message) => {
  expect(check({ a: config }, {}).findings).toMatchObject([
    { ruleId: 'tfvars-declaration', location: 'main/a', message: expect.stringContaining(message) },
  ]);
});

test('a dropped attribute gets a suggestion', () => {
  const files = { 'terraform.tfvars': 'a = { web = {\n port = 1\n nmae = "x"\n} }\n' };
  expect(check({ a: { type: SERVERS } }, files).findings).toMatchObject([
    {
      ruleId: 'tfvars-dropped-attribute',
      severity: 'warning',
      line: 3,
      remedy: expect.stringContaining('"name"'),
    },
  ]);
});

test('a default whose keys cdktf has renamed is explained, and the fix works', async () => {
  const project = new Project();
  const config = { type: 'object({ hostName = string })', default: { hostName: 'web' } };
  expect(check({ a: config }, {}, {}, project).findings).toMatchObject([
    { ruleId: 'tfvars-declaration', remedy: expect.stringContaining("addOverride('default'") },
  ]);
  const { findings } = synthesize(project, (stack) => {
    new TfvarsAspect(stack);
    declareAll(stack, { a: { type: config.type } })[0].addOverride('default', config.default);
  });
  expect(findings).toEqual([]);
  await project.plan();
});

describe('validation blocks', () => {
  test.each([
    [(a) => Op.gt(a.value, 0), 'holds the bare word undefined', "cdktf's Op"],
    [() => '${can(var.a == prod)}', 'holds the bare word prod', 'double quotes'],
    [() => '${var.a < var.limt}', 'refers to var.limt', 'Did you mean "limit"?'],
  ])(
    'a reference to nothing is an error, as it is for Terraform (%#)',
    async (condition, message, remedy) => {
      const project = new Project();
      const { findings } = synthesize(project, (stack) => {
        new TfvarsAspect(stack);
        const [a] = declareAll(stack, { a: { default: 1 }, limit: { default: 2 } });
        a.addValidation({ condition: condition(a), errorMessage: 'Invalid.' });
      });
      expect(findings).toMatchObject([
        {
          ruleId: 'tfvars-declaration',
          location: 'main/a',
          message: expect.stringContaining(message),
          remedy: expect.stringContaining(remedy),
        },
      ]);
      expect((await project.run('validate', '-no-color')).output).toMatch(
        /Invalid reference|undeclared input/,
      );
    },
  );

  test("a failure has the block's message", () => {
    const { findings } = check(
      { a: validated('var.a > var.b'), b: {} },
      { 'terraform.tfvars': 'b = 2\na = 1\n' },
    );
    expect(findings).toMatchObject([
      {
        ruleId: 'tfvars-validation',
        severity: 'error',
        line: 2,
        message: '"a" fails its validation: Not 1.',
      },
    ]);
  });

  test.each([
    ['"abc"', []],
    ['"ab"', ['tfvars-validation']],
  ])('a condition made of tokens judges %s', (value, expected) => {
    const project = new Project();
    project.write({ 'terraform.tfvars': `a = ${value}` });
    const { ruleIds } = synthesize(project, (stack, app) => {
      new TfvarsAspect(app);
      const variable = new TerraformVariable(stack, 'a', { type: 'string' });
      variable.addValidation({ condition: Op.gte(Fn.lengthOf(variable.fqn), 3), errorMessage: 'Too short.' });
    });
    expect(ruleIds).toEqual(expected);
  });

  test('a pattern that would backtrack for ever is decided', () => {
    const variables = { a: validated('can(regex("^(\\\\pL+)+b", var.a))') };
    expect(check(variables, { 'terraform.tfvars': `a = "${'a'.repeat(60)}"` }).ruleIds).toEqual([
      'tfvars-validation',
    ]);
  });

  test.each([
    ['can(yamldecode(var.a))', 'it calls yamldecode()'],
    ['var.a != local.taken', 'it refers to local.taken'],
    ['format("%5s", var.a) != ""', 'it calls format() with more than'],
  ])('%s is said to be unknown', (condition, reason) => {
    const { findings, error } = check(
      { a: validated(condition) },
      { 'terraform.tfvars': `a = "${'a'.repeat(60)}"` },
    );
    expect(findings).toMatchObject([{ severity: 'unknown', message: expect.stringContaining(reason) }]);
    expect(error).toBeUndefined();
  });

  test('a default that fails is only a warning, since the environment may replace it', () => {
    expect(check({ a: validated('var.a != ""', { default: '' }) }, {}).findings).toMatchObject([
      { ruleId: 'tfvars-validation-default', severity: 'warning' },
    ]);
  });

  test('a guard for null is honoured', () => {
    const variables = { a: validated('var.a == null || length(var.a) > 2') };
    expect(check(variables, { 'terraform.tfvars': 'a = null' }).findings).toEqual([]);
  });
});

describe('files that the cdktf CLI and Terraform rank differently', () => {
  test.each([
    ['two auto files', 'b.auto.tfvars', 'a.auto.tfvars', undefined],
    ['a hidden file', '.b.auto.tfvars', 'terraform.tfvars', undefined],
    ['a named file', 'prod.tfvars', 'terraform.tfvars', ['prod.tfvars']],
  ])('%s', (_, terraforms, cdktfs, files) => {
    const a = { a: { type: 'number' } };
    const { findings } = check(a, { [terraforms]: 'a = 1', [cdktfs]: 'a = 2' }, { files });
    expect(findings).toMatchObject([{ ruleId: 'tfvars-precedence', severity: 'error', file: cdktfs }]);
    expect(findings[0].message).toContain(`Terraform takes the one at ${terraforms}:1`);
    expect(check(a, { [terraforms]: 'a = 1', [cdktfs]: 'a = "1"' }, { files }).findings).toEqual([]);
  });

  test('an override that both agree on is fine', () => {
    expect(check({ a: {} }, { 'terraform.tfvars': 'a = 1', 'a.auto.tfvars': 'a = 2' }).findings).toEqual([]);
  });
});

test('undeclared keys get the name that was meant, and keys of other stacks get nothing', () => {
  const project = new Project();
  project.write({ 'terraform.tfvars': 'regoin = 1\npassword = 1\nelsewhere = 1\nunrelated = 1\n' });
  const { findings } = synthesize(project, (stack, app) => {
    new TfvarsAspect(stack);
    declareAll(stack, { region: { default: 1 } });
    new TerraformVariable(new Construct(stack, 'db'), 'password', { default: 1 });
    declareAll(new TerraformStack(app, 'other'), { elsewhere: {} });
  });
  expect(findings.map(({ ruleId, line, remedy }) => [ruleId, line, remedy])).toEqual([
    ['tfvars-undeclared', 1, 'Did you mean "region"?'],
    [
      'tfvars-undeclared',
      2,
      expect.stringMatching(/"db_password_EC4BAC6A".*main\/db\/password.*overrideLogicalId/),
    ],
    ['tfvars-undeclared', 4, 'Remove it, or declare it with a TerraformVariable.'],
  ]);
});

test('near-miss file names are reported, and deliberate ones are not', () => {
  const meant = {
    'Terraform.tfvars': 'terraform.tfvars',
    'a.auto.tfvar': 'a.auto.tfvars',
    'auto.tfvars': 'values.auto.tfvars',
    'b-auto.tfvars': 'b.auto.tfvars',
    'c.tfvars.auto': 'c.auto.tfvars',
    'd.auto.tfvars.txt': 'd.auto.tfvars',
    'e.auto.tfvar.json': 'e.auto.tfvars.json',
    'f.auto.tf.vars': 'f.auto.tfvars',
    'terrafrom.tfvars': 'terraform.tfvars',
  };
  const deliberate = [
    'prod.tfvars',
    'terraform.tfvars.example',
    'x.auto.tfvars.bak',
    'x.auto.tfvars~',
    'named.auto.tfvar',
  ];
  const others = [
    'terraform.tfstate',
    'terraform.main.tfstate',
    'terraform.tf',
    'vars.ts',
    'auto.json',
    'terraform_vars.json',
  ];
  const files = Object.fromEntries(
    [...Object.keys(meant), ...deliberate, ...others].map((name) => [name, '']),
  );
  const { findings } = check({}, files, { files: ['named.auto.tfvar'] });
  expect(findings.map(({ file, remedy }) => [file, remedy])).toEqual(
    Object.entries(meant).map(([name, better]) => [name, `Rename it to ${better}.`]),
  );
});

describe('a required variable without a value', () => {
  test('is a warning', () => {
    const { findings, error } = check({ a: {}, b: { default: false } }, {});
    expect(findings).toMatchObject([{ ruleId: 'tfvars-missing', severity: 'warning', location: 'main/a' }]);
    expect(error).toBeUndefined();
  });

  test('is an error by option, unless it is suppressed on the variable', () => {
    const { error } = synthesize(new Project(), (stack, app) => {
      new TfvarsAspect(app, { requireValues: true });
      const [, token] = declareAll(stack, { a: {}, token: {} });
      new TerraformOutput(stack, 'namesake', { value: 1 }).overrideLogicalId('token');
      Suppressions.of(token).add('tfvars-missing', 'CI sets it');
    });
    expect(error.message).toMatch(/found 1 error.*main\/a: error/s);
  });
});

test("a file that someone put in the stack's folder is reported", () => {
  const { findings } = check({}, { 'cdktf.out/stacks/main/old.auto.tfvars': '' });
  expect(findings).toMatchObject([{ ruleId: 'tfvars-in-stack-folder', subject: 'old.auto.tfvars' }]);
});

test.each([
  ['terraform.tfvars', ['tfvars-remote-backend']],
  ['values.tfvars', []],
])('the remote backend with %s', (name, expected) => {
  const project = new Project();
  project.write({ [name]: '' });
  const { ruleIds } = synthesize(project, (stack, app) => {
    new TfvarsAspect(app, { files: [name] });
    new RemoteBackend(stack, { organization: 'example', workspaces: { name: 'main' } });
  });
  expect(ruleIds).toEqual(expected);
});
