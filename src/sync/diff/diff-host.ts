import { UserError } from '../../common/errors';
import { displayName } from '../entry';
import { PHASES } from '../hooks';
import { changedPaths } from '../host/changes';
import { Claim } from '../host/claim';
import { Placement } from '../host/place';
import { SyncJob } from '../job';
import { count, redact, someNames } from '../log';
import { Patterns } from '../patterns';
import { planSync, SyncPlan } from '../plan';
import { withTreeAndClaim } from '../sync';
import { transportTo } from '../transport/connect';
import { Transport } from '../transport/transport';
import { EarlyLogins } from './early-logins';
import { listChanges, stateOf } from './file-changes';
import { FileChange, HostDiff } from './host-diff';
import { HostJob, isUnknown, UNKNOWN } from './jobs';
import { addTextDiffs, ContentOptions } from './text-diffs';

type Outcome = Pick<HostDiff, 'status' | 'files' | 'hooks' | 'release' | 'notes'>;

const NOTHING = { files: [], hooks: [], notes: [] };

/** Plans the job as a sync would, and stops there. The working folder must be the stack's. */
export async function diffHost(
  { construct, key, job }: HostJob,
  logins: EarlyLogins,
  options: ContentOptions,
): Promise<HostDiff> {
  const place = {
    construct,
    key,
    host: job && spelt(job.target.ssh?.host ?? 'this machine'),
    destination: job && spelt(job.destination),
  };
  const unknownPart = job ? findUnknownPart(job) : 'The list of hosts';
  if (!job || unknownPart) {
    const reason = `${unknownPart} is known only to an apply, or needs a variable that has no value.`;
    return { ...place, status: 'unknown', reason, ...NOTHING };
  }

  let outcome: Outcome | undefined;
  let transport: Transport | undefined;
  try {
    transport = logins.take(job) ?? transportTo(job, 0);
    await withTreeAndClaim(job, transport, 'read', async (claim, wanted) => {
      const plan = await planSync(job, claim, wanted);
      outcome = await describePlan(job, claim, plan, options);
      // Last, because a refusal ends the session.
      if (!plan.release)
        new Placement(claim, claim.view, plan.changes, new Patterns(job.inPlace)).checkAccess();
    });
    return { ...place, ...outcome! };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { ...place, ...NOTHING, ...outcome, status: 'failed', reason: redact(error.message) };
  } finally {
    transport?.close();
  }
}

function findUnknownPart({ target, destination }: SyncJob): string | undefined {
  const parts = Object.entries({ ...target.ssh, stateDirectory: target.stateDirectory, destination });
  const name = parts.find(([, value]) => isUnknown(value))?.[0];
  return name && `"${name}"`;
}

async function describePlan(
  job: SyncJob,
  claim: Claim,
  plan: SyncPlan,
  options: ContentOptions,
): Promise<Outcome> {
  const { release } = plan;
  const comparisons = listChanges(claim, plan);
  await addTextDiffs(job, claim, plan, comparisons, options);
  const seeds = (release?.seeds ?? []).map((seed): FileChange => ({
    path: `../../shared/${displayName(seed.path)}`,
    action: 'add',
    after: stateOf(seed),
  }));
  const files = [...comparisons.map(({ change }) => change), ...seeds];
  const hooks = PHASES.flatMap((phase) =>
    plan.due[phase].map(({ command }) => ({ phase, command: redact(spelt(command)) })),
  );
  const hasChanges = files.length + hooks.length > 0 || (release !== undefined && release.action !== 'stay');
  return {
    status: hasChanges ? 'changes' : 'unchanged',
    files,
    hooks,
    // A new release is named when it is built.
    release: release && { action: release.action, id: release.action === 'build' ? undefined : release.id },
    notes: notesOn(job, claim, plan),
  };
}

function notesOn(job: SyncJob, { host }: Claim, plan: SyncPlan): string[] {
  const { changes, release, unrecorded, unwanted } = plan;
  const isSourceUnchanged = unrecorded.length + unwanted.length === 0 && Object.keys(plan.facts).length === 0;
  const hasDrifted = isSourceUnchanged && changedPaths(changes).length > 0;
  const leftBehind = release?.leftBehind ?? [];
  const awaited = release?.awaited ?? [];
  const notes = [
    host.missing > 0 && 'The destination does not exist yet.',
    !release &&
      changes.save.length > 0 &&
      `${count(changes.save.length, 'file')} would be saved on the host first.`,
    leftBehind.length > 0 &&
      `The next release lacks what others have put in the live one: ${someNames(leftBehind)}`,
    awaited.length > 0 &&
      `Another construct has to place this in the shared folder first: ${someNames(awaited)}`,
    hasDrifted &&
      job.driftToken === undefined &&
      'These files have changed only on the host. Without detectDrift, that alone makes Terraform plan no sync.',
  ];
  return notes.filter((note) => note !== false);
}

function spelt(text: string): string {
  return text.replaceAll(UNKNOWN, '(known after apply)');
}
