import { converge } from './converge';
import { Bytes } from './entry';
import { Claim } from './host/claim';
import { predictLines } from './host/manifest-lines';
import { withClaim } from './host/open-claim';
import { stalePlan, SyncJob } from './job';
import { hide, log } from './log';
import { readSummary } from './source/snapshot';
import { Wanted } from './transfer/content';
import { waitForCloudInit } from './transport/cloud-init';
import { withTransport } from './transport/connect';
import { Session } from './transport/session';
import { Transport } from './transport/transport';
import { loadWanted, requireReadableNames, resolveOwners } from './wanted';

/** Below it, the whole manifest arrives sooner than the request for a part of it would. */
const FILES_WORTH_PREDICTING = 2000;

/** Makes the destination equal to the staged tree, and runs the hooks that this calls for. */
export async function sync(job: SyncJob): Promise<void> {
  await waitForCloudInit(job.target);
  await withTransport(job, async (transport) => {
    const summary = await withTreeAndClaim(job, transport, 'write', (claim, wanted) =>
      converge(job, transport, claim, wanted),
    );
    log(`Synced ${job.destination} on ${transport.name} in ${process.uptime().toFixed(1)} s: ${summary}.`);
  });
}

/** Loads the job's tree and opens its claim on the host, which is all that `planSync` needs. */
export async function withTreeAndClaim<T>(
  job: SyncJob,
  transport: Transport,
  access: 'read' | 'write',
  use: (claim: Claim, wanted: Map<Bytes, Wanted>) => Promise<T>,
): Promise<T> {
  hide(job.hidden);
  const tree = readSummary(job.tree.folder);
  if (tree?.contentHash !== job.tree.contentHash) throw stalePlan();

  // A large tree takes a while to load, so that waits until the login is under way.
  let loaded: ReturnType<typeof loadWanted> | undefined;
  const wanted = () => (loaded ??= loadWanted(job, tree));
  const preparation = {
    async meanwhile(session: Session) {
      const entries = [...wanted().values()];
      await Promise.all([resolveOwners(session, entries), requireReadableNames(session, entries)]);
    },
    predict: tree.fileCount > FILES_WORTH_PREDICTING ? () => predictLines([...wanted().values()]) : undefined,
  };

  return withClaim(transport, job, access, (claim) => use(claim, wanted()), preparation);
}
