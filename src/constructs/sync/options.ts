import { didYouMean } from '../../common/did-you-mean';
import { UserError } from '../../common/errors';
import { checkedHostPath, checkForm } from '../../sync/checks';
import { isSafeRelativePath } from '../../sync/entry';
import { Hook, Hooks, Releases } from '../../sync/job';
import { slices } from '../../sync/lists';
import { CheckedPermissionRule } from '../../sync/source/permissions';
import { PathHook, PermissionRule, SyncedDirectoryProps } from './props';
import { SyncOptions } from './sync-options';
import { Target } from './target';
import { hasCollectionToken, hasTokens } from './tokens';

// Turns options of the right types into what the job needs, and refuses values that make no sense.

/** One with a token is checked at apply. */
export function destinationOf(destination: string): string {
  return hasTokens(destination) ? destination : checkedHostPath('destination', destination);
}

export function hooksOf(props: SyncOptions, onPathChange: PathHook[]): Hooks {
  const timeoutSeconds = wholeNumber('hookTimeoutSeconds', props.hookTimeoutSeconds ?? 300, 1);
  const plain = (commands: string[] = []): Hook[] => commands.map((command) => ({ command, timeoutSeconds }));
  const byPath = onPathChange.map((hook): Hook => {
    if (hook.paths.length === 0) throw new UserError('Each hook in onPathChange needs a pattern in "paths".');
    return {
      command: hook.command,
      paths: patterns('onPathChange', hook.paths),
      timeoutSeconds: wholeNumber('timeoutSeconds', hook.timeoutSeconds ?? timeoutSeconds, 1),
    };
  });
  const ifGiven = (option: 'healthCheckDelaySeconds' | 'healthCheckSuccesses', least: number) =>
    props[option] === undefined ? undefined : wholeNumber(option, props[option], least);
  return {
    validate: plain(props.validate),
    beforeChange: plain(props.beforeChange),
    verify: plain(props.verify),
    onChange: [...plain(props.onChange), ...byPath],
    healthCheck: plain(props.healthCheck),
    afterChange: plain(props.afterChange),
    healthCheckAttempts: wholeNumber('healthCheckAttempts', props.healthCheckAttempts ?? 5, 1),
    healthCheckIntervalSeconds: wholeNumber(
      'healthCheckIntervalSeconds',
      props.healthCheckIntervalSeconds ?? 2,
      0,
    ),
    healthCheckDelaySeconds: ifGiven('healthCheckDelaySeconds', 0),
    healthCheckSuccesses: ifGiven('healthCheckSuccesses', 1),
  };
}

export function releasesOf(props: SyncedDirectoryProps): Releases | undefined {
  const { releases } = props;
  if (!releases) return undefined;
  const other = (['inPlace', 'preserve', 'purge'] as const).find((option) => props[option]?.length);
  if (other) {
    throw new UserError(
      `A release never changes, so "${other}" cannot go with "releases". ` +
        'List what the host keeps for itself in releases.shared.',
    );
  }
  const { keep = 5, shared = [] } = releases;
  requireKnown('The paths in releases.shared', shared);
  const folders = shared.map((path) => path.replace(/\/?$/, '/'));
  folders.forEach((folder, index) => {
    if (!isSafeRelativePath(folder.slice(0, -1)) || /[*?]|^!/.test(folder)) {
      throw new UserError(
        `releases.shared takes plain paths inside a release, such as "uploads/", not "${shared[index]}".`,
      );
    }
    const outer = folders.findIndex((other, at) => at !== index && folder.startsWith(other));
    if (outer >= 0) {
      throw new UserError(`In releases.shared, "${shared[outer]}" covers "${shared[index]}". Remove one.`);
    }
  });
  return { keep: wholeNumber('releases.keep', keep, 1), shared };
}

/** The hosts in the order of their rollout. The one of `target` has no name. */
export function batchesOf(props: SyncOptions): Array<Array<[name: string | undefined, Target]>> {
  const { target, targets, forEach, batchSize, canaries = [] } = props;
  if (!target === !targets) throw new UserError('Give either "target" or "targets".');
  if (forEach && targets) throw new UserError('forEach takes one "target", made from the iterator.');
  if (!targets) {
    if (batchSize === undefined && canaries.length === 0) return [[[undefined, target!]]];
    throw new UserError(
      'Batches need a host count known at synth. List the hosts in "targets"; each may be a token, ' +
        'and "perTarget" gives each its own files.',
    );
  }
  const names = Object.keys(targets).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  requireKnown('The names in targets', names);
  requireTargetNames('canaries', canaries, props);
  const size = wholeNumber('batchSize', batchSize ?? (names.length || 1), 1);
  const first = names.filter((name) => canaries.includes(name));
  const rest = names.filter((name) => !canaries.includes(name));
  return [first, ...slices(rest, size)]
    .filter((batch) => batch.length > 0)
    .map((batch) => batch.map((name) => [name, targets[name]!]));
}

export function requireTargetNames(option: string, names: string[], { targets = {} }: SyncOptions): void {
  const stranger = names.find((name) => !Object.hasOwn(targets, name));
  if (stranger === undefined) return;
  throw new UserError(
    `${option} names "${stranger}", which is not a name in "targets".${didYouMean(stranger, Object.keys(targets))}`,
  );
}

export function patterns(option: string, list: string[] = []): string[] {
  requireKnown(`The patterns in ${option}`, list);
  const relative = list.find((pattern) => /^!?\.\//.test(pattern));
  if (relative === undefined) return list;
  throw new UserError(
    `The pattern "${relative}" in ${option} matches nothing. Write "${relative.replace('./', '/')}".`,
  );
}

export function requireKnown(what: string, texts: Array<string | undefined>): void {
  if (!texts.some((text) => text && (hasTokens(text) || hasCollectionToken(text)))) return;
  throw new UserError(`${what} must be known at synth, and cannot hold a token.`);
}

export function permissionRuleOf(rule: PermissionRule): CheckedPermissionRule {
  const { pattern, mode, directoryMode, owner, group } = rule;
  patterns('permissions', [pattern]);
  if ((mode ?? directoryMode ?? owner ?? group) !== undefined) return { pattern, ...permissionsOf(rule) };
  throw new UserError(
    `The permission rule for "${pattern}" sets nothing. Give it a mode, directoryMode, owner or group. ` +
      'In Python, write PermissionRule(directory_mode=…), since a dict takes only these spellings.',
  );
}

export function permissionsOf(given: Omit<PermissionRule, 'pattern'>): CheckedPermissionRule {
  const { mode, directoryMode, owner, group } = given;
  requireKnown('A mode, owner or group', [mode, directoryMode, owner, group]);
  checkForm('owner', 'account', owner);
  checkForm('group', 'account', group);
  return { mode: modeOf(mode), directoryMode: modeOf(directoryMode), owner, group };
}

function modeOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^0?[0-7]{3,4}$/.test(text)) return parseInt(text, 8);
  throw new UserError(`A mode is a string of octal digits such as "0640", not "${text}".`);
}

function wholeNumber(option: string, value: number, least: number): number {
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new UserError(`${option} must be a whole number, ${least} or more, that is known at synth.`);
}
