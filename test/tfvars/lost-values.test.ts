// Mistakes that Terraform accepts without a word, or with a misleading one.
import { TerraformStack, TerraformVariable } from 'cdktf';
import { TfvarsAspect } from 'cdktf-groundwork';
import { Project } from '../support/project';
import { check, declareAll, synthesize } from './support';

const given = (type: string | undefined, value: string, more = {}) =>
  check({ a: { type, ...more } }, { 'terraform.tfvars': `a = ${value}\n` }).findings;

describe('a key that is repeated', () => {
  test('gets a finding with both lines, at any depth', () => {
    expect(given('list(map(number))', '[{\n  web = 1\n  db = 2\n  "web" = 3\n}]')).toMatchObject([
      {
        ruleId: 'tfvars-duplicate-key',
        line: 4,
        message: expect.stringContaining('"a"[0] has the key "web" twice, on line 2 and on line 4'),
      },
    ]);
  });

  test.each(['{ 1 = "a", "1" = "b" }', '[for x in [1] : { k = x, k = 2 }]', 'true ? { k = 1, k = 2 } : {}'])(
    'is found in %s',
    (value) => expect(given(undefined, value)).toMatchObject([{ ruleId: 'tfvars-duplicate-key' }]),
  );

  test('names a line that holds both once', () => {
    expect(given(undefined, '{ web = 1, web = 3 }')[0].message).toContain('twice, on line 1. ');
  });

  test("is found in a type's default", () => {
    const type = 'object({ sizes = optional(map(number), { web = 1, web = 2 }) })';
    expect(given(type, '{}')).toMatchObject([{ ruleId: 'tfvars-duplicate-key', constructPath: 'main/a' }]);
  });
});

describe('a number that becomes a string', () => {
  test.each([
    ['string', '1.30', '1.30'],
    ['string', '012345678901', '012345678901'],
    ['string', '-0.50', '-0.50'],
    ['string', '12e3', '12e3'],
    ['map(object({ mode = string }))', '{ key = { mode = 0644 } }', '0644'],
    ['set(string)', '["1.29", 1.30]', '1.30'],
    ['list(any)', '["latest", 1.30]', '1.30'],
    ['map(bool)', '{ 012 = true }', '012'],
    ['object({ version = optional(string, 1.30) })', '{}', '1.30'],
  ])('as %s, %s has to be quoted', (type, value, written) => {
    const remedy = `Put it in double quotes: "${written}".`;
    expect(given(type, value)).toMatchObject([{ ruleId: 'tfvars-lost-digits', remedy }]);
  });

  test.each([
    ['string', '8080'],
    ['string', '1.5'],
    ['string', '"1.30"'],
    ['number', '1.30'],
    ['list(any)', '[1.30, 2]'],
    ['map(bool)', '{ 12 = true }'],
  ])('as %s, %s is fine', (type, value) => expect(given(type, value)).toEqual([]));

  test('is found for a variable without a type, if its default is a string', () => {
    expect(given(undefined, '1.30', { default: '1.29' })).toMatchObject([{ ruleId: 'tfvars-lost-digits' }]);
    expect(given(undefined, '1.30', { default: 1.29 })).toEqual([]);
  });

  test('is found in JSON', () => {
    const { findings } = check({ a: { type: 'string' } }, { 'terraform.tfvars.json': '{\n"a": 1.30 }' });
    expect(findings).toMatchObject([{ ruleId: 'tfvars-lost-digits', line: 2 }]);
  });
});

test('no finding shows the digits or the keys of a secret', () => {
  const more = { sensitive: true, default: { SecretKey: '1' } };
  const findings = given('map(string)', '{ hidden = 1, hidden = 004711 }', more);
  expect(findings.map(({ ruleId }) => ruleId)).toEqual(
    expect.arrayContaining(['tfvars-renamed-key', 'tfvars-duplicate-key', 'tfvars-lost-digits']),
  );
  expect(JSON.stringify(findings)).not.toMatch(/hidden|4711|secret_?key/i);
});

describe('a default', () => {
  const DISK = 'object({ diskSize = optional(number, 10) })';
  const findingsOf = (type: string | undefined, value: unknown) =>
    check({ a: { type, default: value } }, {}).findings;

  test.each([
    [DISK, { diskSize: 500 }, '"diskSize" to "disk_size", which the type lacks'],
    [`list(${DISK})`, [{}, { diskSize: 500 }], '"a"[1] is not what the app wrote'],
    ['map(string)', { CostCenter: '7', owner: 'ops' }, '"CostCenter" to "cost_center"'],
    [undefined, { zones: { 'eu-1': 1 } }, '"eu-1" to "eu_1"'],
  ])('of %s whose key cdktf renames is reported', (type, value, message) => {
    expect(findingsOf(type, value)).toMatchObject([
      { ruleId: 'tfvars-renamed-key', message: expect.stringContaining(message) },
    ]);
  });

  test('is fine where the type has the new name, or cdktf keeps the keys', () => {
    expect(findingsOf('object({ disk_size = number })', { diskSize: 500 })).toEqual([]);
    expect(findingsOf('object({ tags = map(string) })', { tags: { CostCenter: '7' } })).toEqual([]);
  });

  test('is checked like a value from a file', () => {
    expect(findingsOf('object({ size = optional(number) })', { siez: 1 })).toMatchObject([
      { ruleId: 'tfvars-dropped-attribute', remedy: expect.stringContaining('Did you mean "size"?') },
    ]);
  });

  test('reaches Terraform whole with the remedy', async () => {
    const project = new Project();
    const { findings } = synthesize(project, (stack, app) => {
      new TfvarsAspect(app);
      new TerraformVariable(stack, 'a', { type: DISK }).addOverride('default', { diskSize: 500 });
      stack.addOverride('output.size.value', '${var.a.diskSize}');
    });
    expect(findings).toEqual([]);
    expect((await project.plan()).output).toContain('size = 500');
  });
});

describe('a file that no stack loads', () => {
  const FILES = { 'prod.tfvars': 'a = 1\n', 'backend.tfvars': 'bucket = "b"\n', 'example.tfvars': 'a = 2\n' };

  test('is named in a note, and in the fix for a missing value', () => {
    expect(check({ a: {} }, FILES).findings).toMatchObject([
      { ruleId: 'tfvars-not-loaded', severity: 'info', file: 'prod.tfvars' },
      {
        ruleId: 'tfvars-missing',
        remedy: expect.stringContaining('It is set in prod.tfvars, which no stack loads'),
      },
    ]);
  });

  test('is not one that another stack loads', () => {
    const project = new Project();
    project.write(FILES);
    const { findings } = synthesize(project, (stack, app) => {
      const production = new TerraformStack(app, 'production');
      new TfvarsAspect(stack);
      new TfvarsAspect(production, { files: ['./prod.tfvars'] });
      for (const each of [stack, production]) declareAll(each, { a: { default: 0 } });
    });
    expect(findings).toEqual([]);
  });
});

describe('a condition', () => {
  const validated = (condition: string, more = {}) => ({
    validation: [{ condition, errorMessage: 'No.' }],
    ...more,
  });

  test.each(['length(var.a) > 0', '${var.a} != ""'])(
    'such as %s is said to be text, with or without a value',
    (condition) => {
      for (const files of [{ 'terraform.tfvars': 'a = "x"' }, {}]) {
        expect(check({ a: validated(condition) }, files).findings).toContainEqual(
          expect.objectContaining({
            severity: 'error',
            message: expect.stringContaining('is text, and not an expression'),
          }),
        );
      }
    },
  );

  test('with a syntax error is blamed, and not the value', () => {
    for (const files of [{ 'terraform.tfvars': 'a = "x"' }, {}]) {
      expect(check({ a: validated('${var.a ==}', { default: 'y' }) }, files).findings).toMatchObject([
        { ruleId: 'tfvars-declaration', remedy: 'Correct the condition.' },
      ]);
    }
  });

  test.each([
    '${var.a == null ? true : contains(["a"], var.a)}',
    '${fileexists(var.a) || var.a == null}',
    '%{ if var.a == null }true%{ else }false%{ endif }',
  ])('%s passes with null', (condition) => {
    expect(given('string', 'null', validated(condition))).toEqual([]);
  });

  test('that cannot be evaluated shares one note with the others of its stack', async () => {
    const unknown = (name: string) => validated(`\${fileexists(var.${name})}`, { default: 'x' });
    const { findings, project } = check({ a: unknown('a'), b: unknown('b') }, {});
    expect(findings).toMatchObject([
      { severity: 'unknown', constructPath: 'main', message: expect.stringContaining('those of "a", "b".') },
    ]);
    expect((await project.cli('vars')).stdout).toContain('it calls fileexists()');
  });
});

test('groundwork vars shows undeclared keys, but not those of another stack', async () => {
  const project = new Project();
  project.write({ 'terraform.tfvars': 'regoin = 1\ntheirs = 2\n', 'more.vars.txt': 'spare = 3\n' });
  synthesize(project, (stack, app) => {
    new TfvarsAspect(stack);
    declareAll(stack, { region: { default: 0 } });
    declareAll(new TerraformStack(app, 'other'), { theirs: {} });
  });
  const { stacks } = JSON.parse((await project.cli('vars', '--json', '--var-file', 'more.vars.txt')).stdout);
  expect(stacks[0].findings).toMatchObject([
    { ruleId: 'tfvars-undeclared', subject: 'regoin', remedy: 'Did you mean "region"?' },
    { ruleId: 'tfvars-undeclared', subject: 'spare' },
  ]);
});
