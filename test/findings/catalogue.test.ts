import * as fs from 'node:fs';
import * as path from 'node:path';
import { temporaryFolder, writeFiles } from '../support/files';
import { run } from '../support/run';
import { root } from '../support/tools';

const check = (cwd: string) => run(process.execPath, ['scripts/rules.mjs', '--check'], { cwd });

test('docs/rules.md and the table of ids have every rule', async () => {
  expect(await check(root)).toMatchObject({ status: 0, output: '' });
});

test.each([
  ["defineRule({ id: 'new-rule', severity: 'error', summary: 'New.' });", 'docs/rules.md is stale'],
  ["defineRule({ id: 'lock-file-invalid', severity: 'error', summary: 'Again.' });", 'defined twice'],
  [
    "export const later = () => defineRule({ id: 'new-rule', severity: 'error', summary: 'New.' });",
    'top level',
  ],
])('the check fails for %s', async (code, message) => {
  const copy = temporaryFolder();
  for (const name of ['src', 'scripts', 'docs', '.prettierrc.json']) {
    fs.cpSync(path.join(root, name), path.join(copy, name), { recursive: true });
  }
  fs.symlinkSync(path.join(root, 'node_modules'), path.join(copy, 'node_modules'));
  writeFiles(copy, { 'src/new.ts': `import { defineRule } from './common/finding';\n${code}` });
  expect(await check(copy)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});
