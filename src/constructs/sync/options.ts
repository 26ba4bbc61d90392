import { UserError } from '../../common/errors';
import { checkForm } from '../../sync/checks';
import { isSafeRelativePath } from '../../sync/entry';
import { Hook, Hooks, Releases } from '../../sync/job';
import { CheckedPermissionRule } from '../../sync/source/permissions';
import type { SourceOptions } from './source';
import { PermissionRule, SyncedDirectoryProps } from './props';
import { Target } from './target';
import { hasCollectionToken, hasTokens } from './tokens';

export function sourceOptionsOf(props: SyncedDirectoryProps): SourceOptions {
  return {
    exclude: patterns('exclude', props.exclude),
    permissions: (props.permissions ?? []).map(ruleOf),
    showDiff: patterns('showDiff', props.showDiff),
  };
}

export function hooksOf(props: SyncedDirectoryProps): Hooks {
  const timeoutSeconds = wholeNumber('hookTimeoutSeconds', props.hookTimeoutSeconds ?? 300, 1);
  const plain = (commands: string[] = []): Hook[] => {
    if (Array.isArray(commands)) {
      return commands.map((command) => ({ command, timeoutSeconds }));
    }
    throw new UserError('Hooks are a list of commands that is known at synth. Each command may hold tokens.');
  };
  const byPath = (props.onPathChange ?? []).map((hook): Hook => {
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

export function releasesOf({ releases, inPlace = [] }: SyncedDirectoryProps): Releases | undefined {
  if (!releases) return undefined;
  if (inPlace.length > 0) {
    throw new UserError('A release never changes, so "inPlace" cannot go with "releases". Remove one.');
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
export function batchesOf(props: SyncedDirectoryProps): Array<Array<[name: string | undefined, Target]>> {
  const { target, targets, forEach, batchSize } = props;
  if (!target === !targets) throw new UserError('Give either "target" or "targets".');
  if (forEach && targets) throw new UserError('forEach takes one "target", made from the iterator.');
  if (target) {
    if (batchSize === undefined) return [[[undefined, target]]];
    throw new UserError(
      'Batches need a host count known at synth. List the hosts in "targets"; each may be a token.',
    );
  }
  const names = Object.keys(targets!).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  requireKnown('The names in targets', names);
  const size = wholeNumber('batchSize', batchSize ?? (names.length || 1), 1);
  return Array.from({ length: Math.ceil(names.length / size) }, (_, batch) =>
    names.slice(batch * size, (batch + 1) * size).map((name) => [name, targets![name]!]),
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

function ruleOf({ pattern, mode, directoryMode, owner, group }: PermissionRule): CheckedPermissionRule {
  patterns('permissions', [pattern]);
  requireKnown('The values in permissions', [mode, directoryMode, owner, group]);
  checkForm('owner', 'account', owner);
  checkForm('group', 'account', group);
  return { pattern, mode: modeOf(mode), directoryMode: modeOf(directoryMode), owner, group };
}

function modeOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (typeof text === 'string' && /^0?[0-7]{3,4}$/.test(text)) return parseInt(text, 8);
  throw new UserError(`A mode is a string of octal digits such as "0640", not ${JSON.stringify(text)}.`);
}

function wholeNumber(option: string, value: number, least: number): number {
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new UserError(`${option} must be a whole number, ${least} or more, that is known at synth.`);
}
