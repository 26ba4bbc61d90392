import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../common/errors';
import { Bytes, digest, Entry } from './entry';
import { Hook, Hooks } from './job';
import { log, redact } from './log';
import { Patterns } from './patterns';
import { Session } from './transport/session';

const OUTPUT_LIMIT = 32 << 10;

/** A user's command failed, while the session is sound. */
export class HookFailure extends UserError {}

export interface DueHooks {
  readonly validate: Hook[];
  readonly onChange: Hook[];
  readonly healthCheck: Hook[];
  /** The fingerprints of all hooks, and of those that are not due. */
  readonly all: string[];
  readonly settled: string[];
}

/** Picks the hooks that `changed` paths call for, and those that are new or did not finish last time. */
export function dueHooks(hooks: Hooks, settled: string[], changed: Bytes[], tree: Entry[]): DueHooks {
  const [all, stillSettled]: [string[], string[]] = [[], []];
  const pick = (phase: string, group: Hook[], isCalledFor: boolean, mayRun = () => true) => {
    if (group.length === 0) return [];
    const fingerprint = digest(JSON.stringify([phase, group.map(({ command, paths }) => [command, paths])]));
    const isDue = isCalledFor || (!settled.includes(fingerprint) && mayRun());
    all.push(fingerprint);
    if (!isDue) stillSettled.push(fingerprint);
    return isDue ? group : [];
  };

  const anyChange = changed.length > 0;
  const onChange = [
    ...pick(
      'onChange',
      hooks.onChange.filter(({ paths }) => !paths),
      anyChange,
    ),
    ...hooks.onChange.flatMap((hook) => {
      if (!hook.paths) return [];
      const patterns = new Patterns(hook.paths);
      // A removed path has no kind any more, and `nginx/` should match the folder itself.
      const matches = (path: Bytes) => patterns.match(path, 'file') || patterns.match(path, 'folder');
      return pick('onChange', [hook], changed.some(matches), () => tree.some(({ path }) => matches(path)));
    }),
  ];
  const validate = pick('validate', hooks.validate, anyChange);
  const healthCheck = pick('healthCheck', hooks.healthCheck, anyChange || onChange.length > 0);
  return { validate, onChange, healthCheck, all, settled: stillSettled };
}

/** Writes the lists that `$GROUNDWORK_CHANGED` and `$GROUNDWORK_CHANGED0` name. */
export function shareChangedPaths(session: Session, changed: Bytes[]): void {
  session.put(
    '$work/changed0',
    Buffer.from(
      changed
        .map((path) => `${path}\0`)
        .sort()
        .join(''),
      'latin1',
    ),
  );
  session.run(`plain tr '\\000' '\\n' <"$work/changed0" >"$work/changed"`);
}

/** Runs commands in order, and stops at the first failure. `folder` is a shell word. */
export async function runHooks(session: Session, phase: string, hooks: Hook[], folder = '.'): Promise<void> {
  for (const { command, timeoutSeconds } of hooks) {
    // In a file, the command stays out of the host's process list.
    session.put('$work/command', Buffer.from(`${command}\n`));
    const [reached, ended] = [
      session.ask(),
      session.askBytes(`run_hook ${folder} ${timeoutSeconds} ${OUTPUT_LIMIT}`),
    ];
    // The log names no hook that an earlier failure keeps from running.
    await reached;
    log(`${phase}: ${redact(command)}`);
    const answer = await ended;
    const [status = ''] = answer.toString('latin1', 0, 8).split('\n');
    const tail = answer.subarray(status.length + 1);
    const output = redact(tail.toString(), tail.length >= OUTPUT_LIMIT).trimEnd();
    if (status !== '0') {
      const ending =
        status === 'late' ? `did not finish within ${timeoutSeconds} s` : `failed with status ${status}`;
      throw new HookFailure(`${phase} command ${ending}: ${redact(command)}\n${output}`.trimEnd());
    }
    if (output) log(output);
  }
}

export async function checkHealth(session: Session, checks: Hook[], hooks: Hooks): Promise<void> {
  const { healthCheckAttempts, healthCheckIntervalSeconds } = hooks;
  for (let attempt = 1; ; attempt++) {
    try {
      return await runHooks(session, 'healthCheck', checks);
    } catch (error) {
      if (!(error instanceof HookFailure) || attempt >= healthCheckAttempts) throw error;
      log(`Attempt ${attempt} of ${healthCheckAttempts} failed.`);
      await sleep(healthCheckIntervalSeconds * 1000);
    }
  }
}
