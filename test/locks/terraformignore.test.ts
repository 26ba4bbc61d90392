import { CloudBackend, NamedCloudWorkspace, TerraformVariable } from 'cdktf';
import { TfvarsAspect } from 'cdktf-groundwork';
import { StackFiles } from '../../src/cdktf/stack-files';
import { LOCK, LockProject } from './support/lock-project';

const IN_STACK = 'cdktf.out/stacks/main/.terraformignore';
const VARIABLES = 'groundwork.auto.tfvars';

function findingsFor(files: Record<string, string>, options = {}) {
  const project = new LockProject();
  project.write({
    [LOCK]: '',
    'terraform.tfvars': 'size = 1',
    'cdktf.out/stacks/main/groundwork/site/a.log': '',
    ...files,
  });
  return project.check(options, (stack, app) => {
    new CloudBackend(stack, { organization: 'o', workspaces: new NamedCloudWorkspace('w') });
    new TerraformVariable(stack, 'size', {});
    new TfvarsAspect(app);
    // As a construct would, so that synth keeps the file that was put there.
    StackFiles.of(stack).add('site', () => {});
  }).findings;
}

test.each([
  ['.terraform.lock.hcl', [LOCK]],
  ['  .terraform*  \r\n', [LOCK]],
  ['.terraform/', []],
  ['*.tfvars', [VARIABLES]],
  ['*.tfvars\n!groundwork.*', []],
  ['# *\n\n*.l?g', ['groundwork']],
  ['/*.log', []],
  ['site/*.[k-m]og', ['groundwork']],
  ['groundwork', []],
  ['groundwork/', ['groundwork']],
  ['groundwork/*', ['groundwork']],
  ['groundwork/*\n!other', []],
  ['groundwork/\n!**/a.log', []],
  ['/**', [LOCK, VARIABLES, 'groundwork']],
  ['\ufeff*.hcl\n(', []],
])('%j drops %j', (content, dropped) => {
  const expected = dropped.map((subject) => ({ ruleId: 'lock-terraformignore-drops', subject }));
  expect(findingsFor({ [IN_STACK]: content })).toMatchObject(expected);
});

test('the finding names the line, and its remedy works', () => {
  const findings = findingsFor({ [IN_STACK]: '# all\n*\n' });
  expect(findings[0]).toMatchObject({ severity: 'error', location: `${IN_STACK}:2` });
  const lines = findings.map(({ remedy }) => remedy.split(': ')[1]);
  expect(findingsFor({ [IN_STACK]: ['*', ...lines].join('\n') })).toEqual([]);
});

test('a file above the stack folder has no effect, unless that folder is the uploaded one', () => {
  const files = { '.terraformignore': '/cdktf.out/**/*.hcl', [IN_STACK]: '' };
  expect(findingsFor(files)).toMatchObject([
    { ruleId: 'lock-terraformignore-misplaced', file: '.terraformignore' },
  ]);
  expect(findingsFor(files, { uploadRoot: '.' })).toMatchObject([
    { ruleId: 'lock-terraformignore-drops', file: '.terraformignore', subject: LOCK },
    { ruleId: 'lock-terraformignore-misplaced', file: IN_STACK },
  ]);
});

test.each(['*\0\n\0', '*.log\r*.hcl\r'])('%j is not read as lines, and so has no effect', (content) => {
  expect(findingsFor({ [IN_STACK]: content })).toMatchObject([{ ruleId: 'lock-terraformignore-misplaced' }]);
});

test('a stack that runs locally uploads nothing', () => {
  const project = new LockProject();
  project.write({ [LOCK]: '', [IN_STACK]: '*', '.terraformignore': '*' });
  expect(project.check({}, () => {}).findings).toEqual([]);
});
