import { Claim } from './host/claim';
import { predictLines } from './host/manifest-lines';
import { withClaim } from './host/open-claim';
import { stalePlan, SyncJob } from './job';
import { once } from './lists';
import { hide, log } from './log';
import { readSummary } from './source/staged-tree';
import { withTransport } from './transport/connect';

/** Below it, the whole manifest arrives sooner than the request for a part of it would. */
const FILES_WORTH_PREDICTING = 2000;

/** Makes the destination equal to the staged tree, and runs the hooks that this calls for. */
export async function sync(job: SyncJob): Promise<void> {
  hide(job.hidden);
  const tree = readSummary(job.tree.folder);
  if (tree?.contentHash !== job.tree.contentHash) throw stalePlan();

  // All that the login does not need waits until the login is under way.
  const prepare = once(() => ({
    wanted: (require('./wanted') as typeof import('./wanted')).loadWanted(job, tree),
    converge: (require('./converge') as typeof import('./converge')).converge,
  }));
  const predict =
    tree.fileCount > FILES_WORTH_PREDICTING ? () => predictLines([...prepare().wanted.values()]) : undefined;

  await withTransport(job, async (transport) => {
    const use = (claim: Claim) => prepare().converge(job, transport, claim, prepare().wanted);
    const summary = await withClaim(transport, job, 'write', use, { meanwhile: prepare, predict });
    log(`Synced ${job.destination} on ${transport.name} in ${process.uptime().toFixed(1)} s: ${summary}.`);
  });
}
