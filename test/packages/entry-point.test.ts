import * as fs from 'node:fs';
import * as unpacked from 'cdktf-groundwork';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { root } from '../support/tools';

const project = new Project();
fs.mkdirSync(project.path('node_modules'));
fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));

async function node(type: 'module' | 'commonjs', script: string) {
  const args = [`--input-type=${type}`, '--eval', script];
  return succeeded(await run(process.execPath, args, { cwd: project.folder })).stdout;
}

test('an ES module can import every export by name', async () => {
  const names = Object.keys(unpacked).filter((name) => name !== 'default');
  expect(names).toContain('SyncedDirectory');
  const script = `import { ${names} } from 'cdktf-groundwork'; console.log([${names}].every(Boolean));`;
  expect(await node('module', script)).toBe('true\n');
});

test('a stack trace names the file and the line that threw', async () => {
  const script = `try { require('cdktf-groundwork').Target.ssh({}); } catch ({ stack }) { console.log(stack); }`;
  const [, file, line] = /at .*\((.+):(\d+):\d+\)/.exec(await node('commonjs', script));
  expect(fs.readFileSync(decodeURI(file), 'utf8').split('\n')[Number(line) - 1]).toContain('new ');
});
