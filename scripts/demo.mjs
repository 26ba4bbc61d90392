// Deploys a folder to a throwaway sshd on loopback, edits a file, shows the plan and deploys again.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { ensureDependencies, ensureTools, root, run } from './tools.mjs';

ensureDependencies();
const env = ensureTools([
  'cdktf',
  'terraform',
  'ssh',
  'sshd',
  ...(process.getuid() === 0 ? ['nss-wrapper'] : []),
]);
if (!process.argv.includes('--no-build')) run('npx', ['projen', 'quick-build']);

const { SshServer } = await import('../test/support/sshd-server.js');
const server = await new SshServer().start();
const [project, destination] = [
  path.join(server.folder, 'project'),
  path.join(server.makeFolder('srv'), 'site'),
];

function write(name, content) {
  fs.mkdirSync(path.dirname(path.join(project, name)), { recursive: true });
  fs.writeFileSync(path.join(project, name), content);
}

async function cdktf(...args) {
  console.log(`\n$ cdktf ${args.join(' ')}`);
  const options = {
    cwd: project,
    stdio: 'inherit',
    env: { ...env, NODE_PATH: path.join(root, 'node_modules') },
  };
  const [status] = await once(spawn('cdktf', args, options), 'exit');
  if (status !== 0) throw new Error(`cdktf ended with status ${status}.`);
}

try {
  write(
    'cdktf.json',
    '{ "language": "typescript", "app": "node app.js", "projectId": "demo", "sendCrashReports": "false" }',
  );
  write(
    'app.js',
    `const { App, TerraformStack } = require('cdktf');
const { SyncedDirectory, Target } = require(${JSON.stringify(root)});
const app = new App();
new SyncedDirectory(new TerraformStack(app, 'demo'), 'site', {
  source: 'site',
  destination: ${JSON.stringify(destination)},
  target: Target.ssh(${JSON.stringify(server.login)}),
  onChange: ['echo "Reloading for:" $(cat "$GROUNDWORK_CHANGED")'],
});
app.synth();
`,
  );
  write('site/index.html', '<h1>Hello</h1>\n');
  write('site/css/main.css', 'h1 { color: teal }\n');
  await cdktf('deploy', '--auto-approve');

  console.log('\nEditing site/index.html.');
  write('site/index.html', '<h1>Hello again</h1>\n');
  await cdktf('diff');
  await cdktf('deploy', '--auto-approve');
  console.log(`\nindex.html on the host: ${fs.readFileSync(path.join(destination, 'index.html'), 'utf8')}`);
} finally {
  await server.remove();
}
