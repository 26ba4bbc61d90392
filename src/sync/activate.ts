import { UserError } from '../common/errors';
import { Bytes, Entry } from './entry';
import { HookFailure, HookScript } from './hook-script';
import { DueHooks, dueHooks, fingerprintOf, shareChangedPaths } from './hooks';
import { Claim } from './host/claim';
import { Hook, Hooks, SyncJob } from './job';
import { log, redact } from './log';

/** A reload returns at once, and the old workers go on answering. This outlasts one that takes 2 s. */
const DEFAULT_DELAY_SECONDS = 3;
const DEFAULT_SUCCESSES = 1;
const CANNOT_WAIT = 'The host could not wait for the health check, because its "sleep" failed.';
const NOT_RESUMED = 'afterChange has not run. It runs once an apply finds the host healthy.';

/** A change to what is live on the host. */
export interface LiveChange {
  /** Queues what must succeed after `beforeChange`, and before anything live changes. */
  prepare?(): void;
  /** Queues the change itself. */
  goLive(): void;
  readonly rollback?: Rollback;
  /** Where hooks run, as a shell word. By default, in the destination. */
  readonly folder?: Bytes;
}

export interface Rollback {
  /** Runs under `set -e`, perhaps twice or with the runner gone. It must be right from any point of `goLive`. */
  readonly script: Bytes;
  /** What it changes, for the hooks. */
  readonly paths: Bytes[];
  /** Updates the manifest, if the runner is still there to hear that the script has succeeded. */
  record?(): void;
}

/** How far the host has got, by its own reports. */
interface Progress {
  passed?: boolean;
  /** The failure that kept the change from passing. */
  reason?: string;
  restored?: boolean;
  /** Why the previous files could not be brought back. */
  obstacle?: string;
  revived?: boolean;
}

/**
 * Makes a change between its hooks. From `goLive` on, the host works through scripts/gate.sh by itself, and
 * rolls back if a hook fails or the session ends before the health check has passed.
 */
export async function activate(
  { hooks }: SyncJob,
  claim: Claim,
  due: DueHooks,
  tree: Entry[],
  change: LiveChange,
): Promise<void> {
  const { session } = claim;
  const { rollback } = change;
  const { beforeChange, verify, onChange, healthCheck, afterChange } = due;
  if (!rollback && [beforeChange, verify, onChange, healthCheck, afterChange].flat().length === 0) {
    change.prepare?.();
    change.goLive();
    return;
  }

  const script = new HookScript(session, change.folder);
  const again = dueHooks(hooks, due.all, rollback?.paths ?? [], tree);
  if (rollback) shareChangedPaths(session, rollback.paths, 'undone');
  session.run(gateFunctions(script, hooks, due, again.onChange, rollback));
  await drain(claim, script, due);

  change.prepare?.();
  const isChanging = session.ask(rollback ? `if_cut_off='when_cut_off roll_back'` : `if_cut_off=''`);
  change.goLive();
  if (!rollback && beforeChange.length > 0) session.run(`if_cut_off='when_cut_off pass_gate without'`);
  const progress = await passGate(script, hooks, rollback).catch(async (error) => {
    if (!rollback || !(error instanceof UserError)) throw error;
    await isChanging;
    throw new UserError(
      `${error.message}\nUnless the change had passed its check, the host tries to roll back.`,
    );
  });

  if (progress.passed && !script.failure) return;
  if (progress.passed) throw new HookFailure(`${script.failure}\nThe new files stay.`);
  if (progress.restored) recordRollback(claim, rollback!, due, progress.revived ? again : undefined);
  throw new HookFailure([progress.reason, ...describeOutcome(progress, script, hooks, due)].join('\n'));
}

/** Defines the functions that scripts/gate.sh calls. */
function gateFunctions(script: HookScript, hooks: Hooks, due: DueHooks, again: Hook[], rollback?: Rollback) {
  const schedule = [
    hooks.healthCheckDelaySeconds ?? DEFAULT_DELAY_SECONDS,
    hooks.healthCheckIntervalSeconds,
    hooks.healthCheckAttempts,
    hooks.healthCheckSuccesses ?? DEFAULT_SUCCESSES,
  ];
  const bodies = {
    verify: script.condition('verify', due.verify),
    activate: script.condition('onChange', due.onChange),
    probe: script.condition('healthCheck', due.healthCheck),
    is_healthy: due.healthCheck.length > 0 ? `check_health ${schedule.map(Math.ceil).join(' ')} probe` : ':',
    restore_files: rollback?.script ?? ':',
    reactivate: script.condition('onChange', again),
    after_change: script.condition('afterChange', due.afterChange),
  };
  return Object.entries(bodies)
    .map(([name, body]) => `${name}() {\n${body}\n}\n`)
    .join('');
}

/** Runs `beforeChange`. From here on, the host returns to service by itself if the sync stops. */
async function drain({ session }: Claim, script: HookScript, due: DueHooks): Promise<void> {
  if (due.beforeChange.length === 0) return;
  session.run(`if_cut_off='when_cut_off abandon_change'`);
  try {
    await script.run('beforeChange', due.beforeChange);
  } catch (failure) {
    if (!(failure instanceof HookFailure)) throw failure;
    const lines = [failure.message, 'No file has changed.'];
    if (due.afterChange.length > 0) {
      let isHealthy = false;
      await script.follow('resume_service', (event) => {
        if (event === 'revived') isHealthy = true;
        script.failure = undefined;
      });
      if (!isHealthy) lines.push(NOT_RESUMED);
      if (script.failure) lines.push(`Then ${script.failure}`);
    }
    throw new HookFailure(lines.join('\n'));
  }
}

async function passGate(script: HookScript, hooks: Hooks, rollback?: Rollback): Promise<Progress> {
  const progress: Progress = {};
  await script.follow(`pass_gate ${rollback ? 'with-rollback' : 'without'}`, (event, detail) => {
    if (event === 'retrying') log(`Attempt ${detail} of ${hooks.healthCheckAttempts} failed.`);
    if (event === 'passed') progress.passed = true;
    if (event === 'failed') progress.reason = script.failure ?? CANNOT_WAIT;
    if (event === 'failed' && rollback) log(`${progress.reason}\nRolling back.`);
    if (event === 'unrestored') progress.obstacle = redact(detail);
    if (event === 'restored') progress.restored = true;
    if (event === 'restored' && detail) log(detail);
    if (event === 'revived') progress.revived = true;
    script.failure = undefined;
  });
  return progress;
}

/** `ran` are the hooks that have succeeded with the previous files. */
function recordRollback(claim: Claim, rollback: Rollback, due: DueHooks, ran?: DueHooks): void {
  rollback.record?.();
  if (!ran) return;
  // What was owed for other reasons than the undone change is still owed.
  const undone = new Set(rollback.paths);
  const owed = [...claim.manifest.owed].filter((path) => !undone.has(path));
  const general = ran.onChange.filter(({ paths }) => !paths);
  const groups = [general, ...ran.onChange.filter(({ paths }) => paths).map((hook) => [hook])];
  const settled = groups.filter(({ length }) => length > 0).map((group) => fingerprintOf('onChange', group));
  claim.record({ clear: ['owed'], owed, facts: { settledHooks: [...due.settled, ...settled] } });
}

function describeOutcome(progress: Progress, { failure }: HookScript, hooks: Hooks, due: DueHooks): string[] {
  const unfinished = due.afterChange.length > 0 ? [NOT_RESUMED] : [];
  if (progress.obstacle !== undefined) {
    const warning = 'The rollback failed too, so new files may still be live. Mend this and apply again:';
    return [warning, progress.obstacle, ...unfinished];
  }
  if (!progress.restored) return unfinished;
  if (!progress.revived) {
    return [
      `The previous files are back, but the host is NOT healthy: ${failure ?? CANNOT_WAIT}`,
      ...unfinished,
    ];
  }
  const state = hooks.healthCheck.length > 0 ? 'the host is healthy again' : 'the hooks have run again';
  return [`The previous files are back, and ${state}.`, ...(failure ? [`Then ${failure}`] : [])];
}
