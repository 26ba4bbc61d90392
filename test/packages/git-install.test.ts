import * as fs from 'node:fs';
import * as path from 'node:path';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';
import { run, succeeded, TRUSTED_AUTHORITIES } from '../support/run';
import { root } from '../support/tools';
import { INSTALL_TIMEOUT, shell } from './support/languages';

const APP = `
const { App, TerraformStack } = require('cdktf');
const { SyncedDirectory, Target } = require('cdktf-groundwork');
const app = new App();
const stack = new TerraformStack(app, 'main');
new SyncedDirectory(stack, 'site', { source: 'site', destination: process.env.HOME + '/site', target: Target.local() });
app.synth();`;

/** A repository with the checkout's files as they are now, committed or not. */
async function snapshot(): Promise<string> {
  const folder = temporaryFolder();
  const git = async (...args: string[]) => succeeded(await run('git', args, { cwd: folder }));
  await git('init');
  await git('--work-tree', root, 'add', '--all');
  await git(
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--no-gpg-sign',
    '-m',
    'Snapshot',
  );
  return folder;
}

// For this, npm clones the repository, installs its dependencies and packs it, as `npm ci && npm pack` does.
test(
  'an install from a git URL builds a package that works',
  async () => {
    const project = new Project();
    project.write({ 'package.json': '{}', 'app.js': APP, 'site/index.html': 'from git' });
    const env = { ...TRUSTED_AUTHORITIES, npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
    succeeded(await run('npm', ['install', `git+file://${await snapshot()}`], { cwd: project.folder, env }));

    expect(fs.readdirSync(project.path('node_modules/cdktf-groundwork')).sort()).toEqual([
      '.jsii',
      'CHANGELOG.md',
      'LICENSE',
      'README.md',
      'docs',
      'lib',
      'node_modules',
      'package.json',
    ]);
    // npm warns of these.
    const { scripts } = JSON.parse(
      fs.readFileSync(project.path('node_modules/cdktf-groundwork/package.json'), 'utf8'),
    );
    expect(Object.keys(scripts).filter((name) => /^(prepare|(pre|post)?install)$/.test(name))).toEqual([]);
    succeeded(await shell(project, 'node app.js && node_modules/.bin/groundwork --help'));
    await project.apply();
    expect(fs.readFileSync(path.join(project.home, 'site/index.html'), 'utf8')).toBe('from git');
  },
  INSTALL_TIMEOUT,
);
