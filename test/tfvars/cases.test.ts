// The fixture holds what Terraform 1.15.5 planned for each case.
import { TfvarsAspect } from 'cdktf-groundwork';
import { declare } from '../../src/tfvars/declaration';
import { Folder } from '../../src/tfvars/discovery';
import { explainStack } from '../../src/tfvars/explain';
import { VariableFiles } from '../../src/tfvars/variable-file';
import { temporaryFolder, writeFiles } from '../support/files';
import { Project } from '../support/project';
import cases from './fixtures/cases.json';
import { declareAll, synthesize } from './support';

/** Our rule for each of Terraform's errors. All others are syntax errors. */
const RULES = {
  'Failed to read variables file': 'tfvars-unreadable',
  'Value for undeclared variable': 'tfvars-flag-undeclared',
  'No value for required variable': 'tfvars-unset',
  'Invalid value for input variable': 'tfvars-type',
  'Required variable not set': 'tfvars-type',
  'Variables not allowed': 'tfvars-expression',
  'Function calls not allowed': 'tfvars-expression',
  'Ambiguous attribute key': 'tfvars-expression',
  'Duplicate object attribute': 'tfvars-expression',
};
const errorsOf = (expected) => (expected.error ? [RULES[expected.error] ?? 'tfvars-syntax'] : []);
const errorIds = (findings) =>
  findings.filter(({ severity }) => severity === 'error').map(({ ruleId }) => ruleId);

test('all cases are there', () => expect(cases).toHaveLength(70));

describe('a plan in the folder of the files', () => {
  test.each(cases)('$name', ({ declarations, files, env = {}, expect: expected }) => {
    const folder = temporaryFolder();
    writeFiles(folder, files);
    const declared = Object.entries(declarations).map(([name, block]) => declare(name, block, false));
    const stack = {
      name: 'main',
      folder,
      files: [],
      deliverSensitive: false,
      declarations: declared,
      namesInApp: Object.keys(declarations),
    };
    const invocation = { env, command: 'plan' as const, vars: [], varFiles: [] };

    const { variables, findings } = explainStack(stack, new Folder(folder), new VariableFiles(), invocation, [
      stack,
    ]);

    expect(errorIds(findings)).toEqual(errorsOf(expected));
    if (expected.error) return;
    const values = Object.fromEntries(
      variables.map((each) => [each.name, (each.withoutCdktf ?? each).value]),
    );
    expect(values).toEqual(expected.values);
  });
});

describe('the aspect, where the environment plays no part', () => {
  test.each(cases.filter(({ env }) => !env))('$name', ({ declarations, files, expect: expected }) => {
    const project = new Project();
    project.write(files);
    let read: () => unknown;
    const { findings } = synthesize(project, (stack, app) => {
      const aspect = new TfvarsAspect(app);
      const variables = declareAll(stack, declarations);
      read = () => Object.fromEntries(variables.map((variable) => [variable.node.id, aspect.read(variable)]));
    });

    expect(errorIds(findings).filter((id) => id !== 'tfvars-precedence')).toEqual(errorsOf(expected));
    if (expected.error) expect(read).toThrow(errorsOf(expected)[0]);
    else expect(read()).toEqual(expected.values);
  });
});
