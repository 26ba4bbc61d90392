import * as fs from 'node:fs';
import { Project } from '../support/project';
import { check, delivered } from './support';

const A = { a: {} };
const utf16 = Buffer.from('\uFEFFa = "hunter2"\n', 'utf16le');

test.each([
  ['UTF-16', utf16, 1, 'UTF-16'],
  ['big-endian UTF-16', Buffer.from(utf16).swap16(), 1, 'UTF-16'],
  ['UTF-16 without a byte order mark', utf16.subarray(2), 1, 'UTF-16'],
  ['Latin-1 in a string', Buffer.from('\na = "hunter2 é"\n', 'latin1'), 2, 'not UTF-8'],
  ['smart quotes', '\na = “hunter2”\n', 2, 'Smart quotes'],
  ['a smart closing quote', 'a = "hunter2”\n', 1, 'Smart quotes'],
  ['single quotes', "a = 'hunter2'\n", 1, 'Single quotes'],
  ['a Windows path', 'a = "C:\\Users\\hunter2"\n', 1, 'Windows path'],
  ['a Windows path that ends in a backslash', 'a = "hunter2\\temp\\"\n', 1, 'Windows path'],
  ['a no-break space', 'a\u00a0= "hunter2"\n', 1, 'no-break space'],
  ['lone carriage returns', 'a = "hunter2"\rb = 1\r', 1, 'carriage return'],
  ['lone carriage returns after a comment', '# c\ra = "hunter2"\r', 1, 'carriage return'],
  ['a byte order mark in the middle', 'a = "hunter2"\n\uFEFFb = 1\n', 2, 'byte order mark'],
  ['a Markdown fence', '```hcl\na = "hunter2"\n```\n', 1, 'code fence'],
  ['a merge conflict', '<<<<<<< HEAD\na = "hunter2"\n', 1, 'merge conflict'],
  ['an unquoted address', 'a = 10.0.0.1\n', 1, 'double quotes'],
  ['JSON', '{ "a": "hunter2" }', 1, 'must end in .json'],
  ['a variable block', '\nvariable "a" {\n  default = "hunter2"\n}\n', 2, 'Declare variables in the app'],
  ['too much nesting', `a = ${'['.repeat(101)}`, 1, 'limit of 100 levels'],
  ['too many bytes', `a = "${'x'.repeat(8 * 2 ** 20)}"`, 1, 'limit of 8 MiB'],
])('%s is named as the cause', (_, content, line, cause) => {
  const { findings, error, shown } = check(A, { 'terraform.tfvars': content });
  expect(findings).toMatchObject([{ ruleId: 'tfvars-syntax', file: 'terraform.tfvars', line }]);
  expect(error.message).toContain(cause);
  expect(shown).not.toContain('hunter2');
});

test.each([
  ['a byte order mark', '\uFEFF{"a": "hunter2"}', 'without a BOM'],
  ['a comment', '{\n// why\n"a": "hunter2"}', 'no comments'],
  ['a trailing comma', '{"a": "hunter2",}', 'no comma after the last'],
  ['smart quotes', '{"a": “hunter2”}', 'Smart quotes'],
  ['a Windows path', '{"a": "C:\\Users\\hunter2"}', 'Windows path'],
  ['a list', '["hunter2"]', 'no JSON object'],
  ['nothing', '', 'ends before a value'],
])('%s in a JSON file is named as the cause', (_, content, cause) => {
  const { ruleIds, error, shown } = check(A, { 'terraform.tfvars.json': content });
  expect(ruleIds).toEqual(['tfvars-syntax']);
  expect(error.message).toContain(cause);
  expect(shown).not.toContain('hunter2');
});

test.each([
  ['a byte order mark and CRLF', '\uFEFF# c\r\na = "é" // c\r\n'],
  ['no final line break', 'a = "é" # c'],
  ['tabs and blank lines', '\n\t\n\ta\t=\t"é"\t\n\n'],
])('%s change nothing', (_, content) => {
  const { findings, project } = check(A, { 'terraform.tfvars': content });
  expect(findings).toEqual([]);
  expect(delivered(project)).toBe('a = "é"\n');
});

test('Latin-1 in a comment is accepted, as by Terraform', () => {
  const { findings, project } = check(A, { 'terraform.tfvars': Buffer.from('# café\na = 1\n', 'latin1') });
  expect(findings).toEqual([]);
  expect(delivered(project)).toBe('a = 1\n');
});

test('a Windows path that happens to be valid gets a warning', () => {
  const files = {
    'terraform.tfvars': 'a = [\n"C:\\\\temp",\n"C:\\temp\\new",\n"a:\\n  b: 1",\n"x:\\ny: 1"]\n',
  };
  expect(check(A, files).findings).toMatchObject([
    { ruleId: 'tfvars-windows-path', severity: 'warning', line: 3 },
  ]);
});

test('a missing file and a folder are reported together', () => {
  const project = new Project();
  fs.mkdirSync(project.path('x.auto.tfvars'));
  expect(check(A, {}, { files: ['gone.tfvars'] }, project).findings).toMatchObject([
    { ruleId: 'tfvars-unreadable', file: 'x.auto.tfvars' },
    { ruleId: 'tfvars-unreadable', file: 'gone.tfvars', message: 'The file does not exist.' },
  ]);
});
