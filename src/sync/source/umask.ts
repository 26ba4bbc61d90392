import * as fs from 'node:fs';
import * as path from 'node:path';
import { defineRule, finding, RuleFinding } from '../../common/finding';
import { displayName, octal, toBytes } from '../entry';
import { quote } from '../shell';
import { dotGitOf } from './git';
import { CheckedPermissionRule, permissionsBy } from './permissions';
import { Scanned, Source } from './scan';

const STRICT_UMASK = defineRule({
  id: 'sync-strict-umask',
  severity: 'error',
  summary:
    "A source's files have the modes that a umask such as 027 gives. The same commit has others on other " +
    'machines, and a service on the host may be unable to read them.',
});

/** Read permission for the group and for others. No other bit of a umask shows in a synced file. */
const READ_BITS = 0o044;

/**
 * Git keeps only the executable bit, so 0640 may be the user's wish or an accident of the checkout. Neither
 * can be assumed, and only modes that a umask in use would explain are questioned.
 */
export function checkUmask(
  source: Source,
  scanned: Scanned[],
  permissionRules: CheckedPermissionRule[],
): RuleFinding[] {
  const closed = scanned.filter(({ kind, mode }) => kind !== 'link' && (mode & READ_BITS) !== READ_BITS);
  if (closed.length === 0) return [];
  const permissionsOf = permissionsBy(permissionRules);
  for (const { umask, origin } of umasksInUse(source)) {
    const explained = closed.filter(
      ({ path, kind, mode }) =>
        [0o666 & ~umask, 0o777 & ~umask].includes(mode & 0o777) && !permissionsOf(path, kind, mode).explicit,
    );
    const example = explained.find(({ kind }) => kind === 'file') ?? explained[0];
    if (!example) continue;
    const more = explained.length > 1 ? ` and ${explained.length - 1} more entries are like it` : '';
    // The first leaves a deliberate 0600 alone. Under 077 nothing tells one from the rest.
    const change = umask & 0o040 ? 'go+rX' : 'o=g,o-w';
    const caution = umask & 0o040 ? ', after giving each secret a rule with the mode "0600"' : '';
    return [
      finding(STRICT_UMASK, {
        subject: source.path,
        message:
          `In source "${source.path}", ${displayName(example.path)} has mode ${octal(example.mode)}${more}, ` +
          `because ${origin} umask ${octal(umask).slice(1)}. Other users on the host could not read that.`,
        remedy:
          `Run: chmod -R ${change} ${quote(toBytes(source.path))}${caution}\n` +
          'If the modes are meant, state them in "permissions", or in a SyncedFile\'s "mode".',
      }),
    ];
  }
  return [];
}

function umasksInUse(source: Source): Array<{ umask: number; origin: string }> {
  const umasks = [{ umask: process.umask(), origin: 'this process runs under' }];
  const dotGit = dotGitOf(source.path);
  // Git writes these with the umask of the moment. In a worktree or submodule, ".git" is a file.
  const stats = dotGit
    ? [path.join(dotGit, 'HEAD'), dotGit].filter(fs.existsSync).map((file) => fs.statSync(file))
    : [];
  const mode = stats.find((stat) => stat.isFile())?.mode;
  if (mode === undefined) return umasks;
  const withSearchBits = mode | ((mode & 0o444) >> 2);
  return [...umasks, { umask: ~withSearchBits & 0o777, origin: 'it was checked out under' }];
}
