import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { Project } from '../../support/project';
import { run, succeeded, TRUSTED_AUTHORITIES } from '../../support/run';
import { root, toolPath } from '../../support/tools';

export type Language = 'typescript' | 'python' | 'go';
export type Flavour = 'cdktf' | 'cdktn';

/** An install may have to build the packages, and a first Go build compiles all of cdktf. */
export const INSTALL_TIMEOUT = 900_000;

/** Installs the built package in the project, and lets the project's commands find the language's tools. */
export async function install(project: Project, language: Language, flavour: Flavour = 'cdktf') {
  const script = path.join(root, 'scripts/install.mjs');
  succeeded(
    await run(process.execPath, [script, language, project.folder, flavour], { env: TRUSTED_AUTHORITIES }),
  );
  const own = ['.venv/bin', 'node_modules/.bin'].map((name) => project.path(name));
  Object.assign(project.env, language === 'go' && goCaches(), {
    PATH: [...own, toolPath].join(path.delimiter),
    JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION: '20',
  });
}

/** Runs a command line in the project, whatever its exit status. */
export function shell(project: Project, command: string, cwd = project.folder) {
  return run('sh', ['-c', command], { cwd, env: project.env });
}

/** This Node. Unlike an official build, conda's finds its libraries in the `lib` beside its folder. */
export function nodeToCarry(project: Project): string {
  if (process.config.variables.node_shared) {
    fs.mkdirSync(project.stackFolder, { recursive: true });
    fs.symlinkSync(path.resolve(process.execPath, '../../lib'), path.join(project.stackFolder, 'lib'));
  }
  return process.execPath;
}

/** A project has a home of its own, in which Go would download and compile everything again. */
function goCaches(): Record<string, string> {
  const args = ['env', '-json', 'GOCACHE', 'GOMODCACHE', 'GOENV'];
  return JSON.parse(execFileSync('go', args, { env: { ...process.env, PATH: toolPath }, encoding: 'utf8' }));
}
