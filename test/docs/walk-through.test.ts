// The README and the getting-started page show real output.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { transformSync } from 'esbuild';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { root } from '../support/tools';
import { codeBlocks } from './pages';

function projectWith(typescript: string) {
  const project = new Project();
  const config = { language: 'typescript', app: 'node app.js', projectId: 'test', sendCrashReports: 'false' };
  const app = transformSync(typescript, { loader: 'ts', format: 'cjs' }).code;
  project.write({ 'cdktf.json': JSON.stringify(config), 'app.js': app });
  fs.mkdirSync(project.path('node_modules'));
  fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));
  project.env.NODE_PATH = path.join(root, 'node_modules');
  const shell = async (script: string, cwd = project.folder) =>
    succeeded(await run('sh', ['-ec', script], { cwd, env: { ...project.env, FORCE_COLOR: '0' } })).output;
  return { project, shell };
}

function expectShown(output: string, shown: string): void {
  const squeezed = (text: string) =>
    text
      .replace(/in [\d.]+ s/g, 'in a moment')
      .replace(/\s+/g, ' ')
      .trim();
  const lines = shown.split('\n').filter((line) => line.trim() && line.trim() !== '...');
  expect(lines).not.toEqual([]);
  for (const line of lines) expect(squeezed(output)).toContain(squeezed(line));
}

test('the getting-started page leads to a second deploy, and to a rollback', async () => {
  const page = 'docs/getting-started.md';
  const { project, shell } = projectWith(codeBlocks(page, 'ts')[0].code);
  const steps = codeBlocks(page, 'sh').filter(({ code }) => /cdktf deploy/.test(code));
  const shown = codeBlocks(page, 'text');
  expect(steps).toHaveLength(3);
  for (const [index, { code }] of steps.entries()) {
    const mayFail = index === 2 ? ' && exit 1 || true' : '';
    const output = await shell(
      code.replace('cdktf deploy', `cdktf deploy --auto-approve --no-color${mayFail}`),
    );
    expectShown(output, shown[index].code);
  }
  expect(fs.readFileSync(path.join(project.home, 'groundwork-site/index.html'), 'utf8')).toContain('again');
});

test("the README's plan is the real one", async () => {
  const sample = codeBlocks('README.md', 'ts')[0].code;
  // The same resources, with this machine in place of the example host.
  const local = sample
    .replace(/Target\.ssh\(.*\)/, 'Target.local()')
    .replace(/destination: '(.*)'/, 'destination: process.env.HOME + "$1"')
    .replace(/(verify|onChange|healthCheck): \[.*\]/g, "$1: ['true']");
  const { project, shell } = projectWith(local);
  const stack = project.path('cdktf.out/stacks/web');
  project.write({ 'site/index.html': 'a\n', 'site/old.html': 'b\n' });
  await shell('node app.js');
  await shell('terraform init && terraform apply -auto-approve', stack);

  fs.rmSync(project.path('site/old.html'));
  project.write({ 'site/index.html': 'c\n', 'terraform.tfvars': 'regoin = "us-1"\n' });
  const output = (await shell('node app.js')) + (await shell('terraform plan -no-color', stack));
  expectShown(output, codeBlocks('README.md', 'text')[0].code);
});
