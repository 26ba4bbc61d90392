import { Bytes, digest, Entry } from './entry';
import { Hook, Hooks } from './job';
import { Patterns } from './patterns';
import { Session } from './transport/session';

export const PHASES = [
  'validate',
  'beforeChange',
  'verify',
  'onChange',
  'healthCheck',
  'afterChange',
] as const;
export type Phase = (typeof PHASES)[number];

export interface DueHooks extends Readonly<Record<Phase, Hook[]>> {
  /** The fingerprints of all hooks, and of those that are not due. */
  readonly all: string[];
  readonly settled: string[];
}

/** Picks the hooks that `changed` paths call for, and those that are new or did not finish last time. */
export function dueHooks(hooks: Hooks, settled: string[], changed: Bytes[], tree: Entry[]): DueHooks {
  const all: string[] = [];
  const stillSettled: string[] = [];
  const pick = (phase: Phase, group: Hook[], isCalledFor: boolean, mayRun = () => true) => {
    if (group.length === 0) return [];
    const fingerprint = fingerprintOf(phase, group);
    const isDue = isCalledFor || (!settled.includes(fingerprint) && mayRun());
    all.push(fingerprint);
    if (!isDue) stillSettled.push(fingerprint);
    return isDue ? group : [];
  };
  const pickByPath = (hook: Hook) => {
    if (!hook.paths) return [];
    const patterns = new Patterns(hook.paths);
    // A removed path has no kind any more, and `nginx/` should match the folder itself.
    const matches = (path: Bytes) => patterns.match(path, 'file') || patterns.match(path, 'folder');
    return pick('onChange', [hook], changed.some(matches), () => tree.some(({ path }) => matches(path)));
  };

  const filesChange = changed.length > 0;
  const general = hooks.onChange.filter(({ paths }) => !paths);
  const onChange = [...pick('onChange', general, filesChange), ...hooks.onChange.flatMap(pickByPath)];
  const hostChanges = filesChange || onChange.length > 0;
  const afterChange = pick('afterChange', hooks.afterChange, hostChanges);
  return {
    validate: pick('validate', hooks.validate, filesChange),
    beforeChange: hostChanges ? hooks.beforeChange : [],
    verify: pick('verify', hooks.verify, hostChanges),
    onChange,
    // A host that was left drained returns to service only if it is healthy.
    healthCheck: pick('healthCheck', hooks.healthCheck, hostChanges || afterChange.length > 0),
    afterChange,
    all,
    settled: stillSettled,
  };
}

export function fingerprintOf(phase: Phase, group: Hook[]): string {
  return digest(JSON.stringify([phase, group.map(({ command, paths }) => [command, paths])]));
}

/** Whether a failure brings the previous files back. */
export function rollsBack({ verify, healthCheck }: Hooks): boolean {
  return verify.length + healthCheck.length > 0;
}

/**
 * Writes the lists that `$GROUNDWORK_CHANGED` and `$GROUNDWORK_CHANGED0` name. The hooks that follow a
 * rollback get the `undone` ones.
 */
export function shareChangedPaths(session: Session, paths: Bytes[], list: 'changed' | 'undone' = 'changed') {
  const text = paths
    .map((path) => `${path}\0`)
    .sort()
    .join('');
  session.put(`$work/${list}0`, Buffer.from(text, 'latin1'));
  session.run(`plain tr '\\000' '\\n' <"$work/${list}0" >"$work/${list}"`);
}
