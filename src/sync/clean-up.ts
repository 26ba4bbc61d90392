import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { writeFileAtomically } from '../common/write-file';
import { Bytes } from './entry';
import { planChanges } from './host/changes';
import { Claim, UnusableDestination, withClaim } from './host/claim';
import { Placed } from './host/manifest';
import { entriesInside, readOtherClaims } from './host/other-claims';
import { Placement } from './host/place';
import { examine, settleInterruptedSync } from './host/reconcile';
import { Stage } from './host/stage';
import { Cleanup, parseJob, Site } from './job';
import { count, log } from './log';
import { sortLeftovers } from './ownership';
import { Patterns } from './patterns';
import { withTransport } from './transport/connect';
import { HostGone } from './transport/transport';

/** A host that is being left gets less patience than one that is booting. */
const LONGEST_WAIT_SECONDS = 10;
const NOTES = '.terraform/groundwork-places';

/** The sync that took a place's place. Under another user or state folder, the host cannot tell us of it. */
export interface Successor {
  readonly machine: Bytes;
  readonly destination: Bytes;
  readonly entries: Iterable<Placed>;
}

/** Notes a place that is being left, for the sync or the clean-up that follows in this apply. */
export function noteLeftPlace(site: Site & Cleanup, placeId: string): void {
  writeFileAtomically(path.join(NOTES, site.cleanupId, placeId), JSON.stringify(site), 0o600);
}

/** Removes what we placed, here and at the places of a move that never finished. */
export async function cleanUp(site: Site, cleanupId: string): Promise<void> {
  try {
    await removeFrom(site, 'cleanupId', cleanupId);
  } catch (error) {
    if (!(error instanceof HostGone || error instanceof UnusableDestination)) throw error;
    reportSkipped(site, error);
  }
  await cleanLeftPlaces(cleanupId, { except: site });
}

/** An old place never fails an apply: there would be no way to correct its settings. */
export async function cleanLeftPlaces(
  cleanupId: string,
  { except, successor }: { except?: Site; successor?: Successor },
) {
  const folder = path.join(NOTES, cleanupId);
  const where = ({ target, destination }: Site) => JSON.stringify([target, destination]);
  for (const placeId of fs.existsSync(folder) ? fs.readdirSync(folder) : []) {
    if (placeId.endsWith('.tmp')) continue;
    const site = parseJob(fs.readFileSync(path.join(folder, placeId), 'utf8'));
    try {
      if (!except || where(site) !== where(except)) await removeFrom(site, 'placeId', placeId, successor);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      reportSkipped(site, error);
    }
  }
  fs.rmSync(folder, { recursive: true, force: true });
}

/** Each sync stores its ids in the claim, so an id that is no longer there has nothing to remove. */
function removeFrom(site: Site, guard: keyof Cleanup, id: string, successor?: Successor): Promise<void> {
  const remove = async (claim: Claim) => {
    if (claim.manifest.facts[guard] === id) await removeEverything(claim, site, successor);
  };
  return withTransport(
    site,
    (transport) => withClaim(transport, site, 'write', remove),
    LONGEST_WAIT_SECONDS,
  );
}

async function removeEverything(claim: Claim, site: Site, successor?: Successor): Promise<void> {
  const { session, manifest, view, host } = claim;
  const [others] = await Promise.all([readOtherClaims(claim), examine(claim, [])]);
  settleInterruptedSync(claim);
  const kept = successor?.machine === host.machine ? entriesInside(host.destination, successor) : new Map();
  const { unwanted } = sortLeftovers(claim, kept, others);
  const changes = await planChanges(view, { wanted: [], unwanted, records: manifest.entries, login: host });
  const placement = new Placement(claim, view, changes, new Patterns([]));
  placement.check();
  await placement.saveForeignContent();
  placement.goLive(new Stage(claim));
  await session.ask(`remove_empty_parents ${manifest.facts.createdParents}\nremove_tree "$claim"`);
  const files = changes.remove.filter(({ kind }) => kind !== 'folder');
  log(`Removed ${count(files.length, 'file')} from ${site.destination}.`);
}

function reportSkipped({ destination }: Site, reason: Error): void {
  log(`${destination} was not cleaned up. ${reason.message}`);
}
