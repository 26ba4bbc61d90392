import { Entry } from './entry';
import { checkHealth, DueHooks, dueHooks, HookFailure, runHooks, shareChangedPaths } from './hooks';
import { Claim } from './host/claim';
import { rollBack } from './host/rollback';
import { SyncJob } from './job';
import { log } from './log';
import { Patterns } from './patterns';

/** Runs the hooks. Under a health check, any failure of theirs brings the previous files back. */
export async function activate(
  { hooks, inPlace }: SyncJob,
  claim: Claim,
  due: DueHooks,
  tree: Entry[],
): Promise<void> {
  const { session, manifest } = claim;
  if (due.onChange.length + due.healthCheck.length === 0) return;
  try {
    await runHooks(session, 'onChange', due.onChange);
    await checkHealth(session, due.healthCheck, hooks);
  } catch (failure) {
    const canRollBack = hooks.healthCheck.length > 0 && manifest.undo.size > 0;
    if (!(failure instanceof HookFailure) || !canRollBack) throw failure;
    log(`${failure.message}\nRolling back.`);
    const undone = new Set(manifest.undo.keys());
    const restored = await rollBack(claim, new Patterns(inPlace));
    const again = dueHooks({ ...hooks, validate: [], healthCheck: [] }, due.all, restored, tree);
    shareChangedPaths(session, restored);
    try {
      await runHooks(session, 'onChange', again.onChange);
    } catch (second) {
      if (!(second instanceof HookFailure)) throw second;
      throw new HookFailure(`${failure.message}\nThe previous files are back, but then ${second.message}`);
    }
    // What was owed for other reasons than the undone change is still owed.
    const ran = again.all.filter((fingerprint) => !again.settled.includes(fingerprint));
    const owed = [...manifest.owed].filter((path) => !undone.has(path));
    claim.record({ clear: ['owed'], owed, facts: { settledHooks: [...due.settled, ...ran] } });
    throw new HookFailure(`${failure.message}\nThe previous files are back, and the hooks have run again.`);
  }
}
