import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorMessage, UserError } from '../../common/errors';

/** The `.git` folder or file of the checkout that holds `local`. */
export function dotGitOf(local: string): string | undefined {
  for (let folder = fs.realpathSync(local); ; folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, '.git'))) return path.join(folder, '.git');
    if (folder === path.dirname(folder)) return undefined;
  }
}

/** Those of the absolute paths that the checkout ignores. A file that is committed is never among them. */
export function ignoredByGit(dotGit: string, files: string[]): string[] {
  const cwd = path.dirname(dotGit);
  // Without the "./", a name that starts with a colon would be taken for an option.
  const input = files.map((file) => `./${path.relative(cwd, file)}\0`).join('');
  // A git hook that synthesizes passes on variables which point at its own repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const git = spawnSync('git', ['check-ignore', '--stdin', '-z'], {
    cwd,
    env,
    input,
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  // Status 1 means that it ignores none of them.
  if (git.status !== 0 && git.status !== 1)
    throw new UserError(git.stderr?.split('\n')[0] || errorMessage(git.error));
  return git.stdout
    .split('\0')
    .filter(Boolean)
    .map((file) => path.resolve(cwd, file));
}
