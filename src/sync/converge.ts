import { formatSize } from '../common/format-size';
import { activate, LiveChange } from './activate';
import { Bytes } from './entry';
import { rollsBack, shareChangedPaths } from './hooks';
import { Claim } from './host/claim';
import { Undo } from './host/manifest';
import { Placement } from './host/place';
import { hidePreviousSecrets } from './host/previous-secrets';
import { FORGET_UNDO, prepareRollback } from './host/rollback';
import { Stage } from './host/stage';
import { validate } from './host/validate';
import { SyncJob } from './job';
import { Notes } from './notes';
import { markAsOurs, nameFilesLeftByLogin, retireEmptyClaims, takeOver } from './ownership';
import { Patterns } from './patterns';
import { hasHooks, planSync, SyncPlan } from './plan';
import { buildRelease } from './releases/build-release';
import { forgetReleases } from './releases/layout';
import { ReleasePlan } from './releases/plan-release';
import { refuseAwaited } from './releases/shared';
import { confirmRelease, switchRelease } from './releases/switch-release';
import { pathsOf } from './shell';
import { requireDistinctNames, respell } from './spelling';
import { Wanted } from './transfer/content';
import { upload } from './transfer/upload';
import { Transport } from './transport/transport';

/** A change for which the host has all that it needs. */
interface Prepared {
  /** The bytes of content that this took. */
  readonly sent: number;
  readonly change: LiveChange & { readonly undo?: Undo[] };
}

/** Brings the claim's destination in line with `wanted`, whose owners are resolved. Resolves to a summary for the log. */
export async function converge(job: SyncJob, transport: Transport, claim: Claim, wanted: Map<Bytes, Wanted>) {
  const plan = await planSync(job, claim, wanted);
  if (job.target.sudo && !plan.release) await nameFilesLeftByLogin(claim, plan.wanted);
  begin(job, claim, plan);

  // Nothing live changes until everything has arrived and passed its validation.
  const { release } = plan;
  const { sent, change } = release
    ? await prepareRelease(job, transport, claim, plan, release)
    : await prepareFiles(job, transport, claim, plan);

  await goLive(job, claim, plan, change);
  await finish(job, claim, plan);
  if (release) await confirmRelease(job, claim, plan, release);
  return `${plan.summary}, ${formatSize(sent)} sent`;
}

/** Tells the host what planning has found out. */
function begin(job: SyncJob, claim: Claim, plan: SyncPlan): void {
  const { session, manifest, host } = claim;
  if (plan.interrupted) claim.record(plan.interrupted);
  if (host.releases && !plan.release) forgetReleases(claim);
  if (hasHooks(job)) {
    shareChangedPaths(session, plan.owed);
    hidePreviousSecrets(claim, plan.sensitive);
  }
  if (host.missing > 0) {
    claim.record({ facts: { createdParents: Math.max(host.missing, manifest.facts.createdParents) } });
  }
}

/** Readies a change of the destination's own files, one rename for each. */
async function prepareFiles(
  job: SyncJob,
  transport: Transport,
  claim: Claim,
  plan: SyncPlan,
): Promise<Prepared> {
  const stage = new Stage(claim);
  const sent = await fillStage(transport, claim, plan, stage);
  await validate(claim, plan.due.validate, plan.entries, plan.changes, stage);

  const placement = new Placement(claim, claim.view, plan.changes, new Patterns(job.inPlace));
  placement.checkAccess();
  await placement.saveForeignContent();
  const rollback = rollsBack(job.hooks) ? await prepareRollback(claim, placement) : undefined;
  const change = {
    prepare() {
      placement.lastLook();
      respell(claim, plan.respellings, plan.respelt);
      markAsOurs(claim, stage, plan.adopted);
    },
    goLive() {
      placement.goLive(stage);
      claim.record({ drop: pathsOf(plan.unwanted), confirm: true });
      claim.noteSignatures(plan.pathsChange);
    },
    rollback,
    undo: rollback?.added,
  };
  return { sent, change };
}

/** Builds every new entry in the stage. Resolves to the bytes of content that were sent. */
async function fillStage(transport: Transport, claim: Claim, plan: SyncPlan, stage: Stage): Promise<number> {
  const { create } = plan.changes;
  if (create.length > 0 || claim.host.missing > 0) stage.open();
  if (create.some(({ path }) => !claim.manifest.entries.has(path))) requireDistinctNames(claim, plan.entries);
  const files = create.filter(({ kind }) => kind !== 'folder');
  const sent = await upload(transport, claim, stage, plan.content, {
    files,
    removed: plan.changes.remove,
    unrecorded: plan.unrecorded,
  });
  stage.complete(create);
  stage.flush(create);
  return sent;
}

/** Readies a switch of the link `current`, which is one rename for all files. */
async function prepareRelease(
  job: SyncJob,
  transport: Transport,
  claim: Claim,
  plan: SyncPlan,
  release: ReleasePlan,
): Promise<Prepared> {
  refuseAwaited(job, release);
  const sent = await buildRelease(transport, claim, plan, release);
  return { sent, change: switchRelease(job, claim, plan, release) };
}

/** Makes the change between its hooks. It is recorded first, so that the next sync can finish it from any point. */
async function goLive(job: SyncJob, claim: Claim, plan: SyncPlan, change: Prepared['change']): Promise<void> {
  const sequence = takeOver(claim, plan.wanted, plan.others);
  const facts = {
    label: job.label,
    sequence,
    settledHooks: plan.due.settled,
    placeId: placeIdOf(job),
    // Until the sync has succeeded, the host may have the old secrets or the new ones.
    ...(plan.facts.sensitive && { sensitive: [...plan.sensitive] }),
  };
  await claim.checkOmittedLines();
  await activate(job, claim, plan.due, plan.entries, {
    ...change,
    prepare() {
      change.prepare?.();
      claim.record({
        drop: plan.lost,
        pending: plan.unrecorded,
        owed: plan.changed,
        undo: change.undo,
        facts,
      });
      claim.session.run(`write_head ${sequence}`);
    },
  });
}

/** Records that the sync and its hooks have succeeded, and drops what a rollback would have needed. */
async function finish(job: SyncJob, claim: Claim, plan: SyncPlan): Promise<void> {
  const { session, manifest, view } = claim;
  const placeId = placeIdOf(job);
  if (job.cleanup && manifest.facts.arrivedAt !== placeId) {
    new Notes(job.cleanup.cleanupId).arrive(placeId, (await view.identify(pathsOf(plan.entries))).values());
  }
  const hadUndo = manifest.undo.size > 0;
  claim.record({
    clear: ['owed', 'undo'],
    facts: {
      ...plan.facts,
      settledHooks: plan.due.all,
      driftToken: job.driftToken ?? '',
      arrivedAt: placeId,
    },
  });
  retireEmptyClaims(claim, plan.others);
  if (hadUndo) session.run(FORGET_UNDO);
}

function placeIdOf(job: SyncJob): string {
  return job.cleanup?.placeId ?? '';
}
