import { planChanges } from './host/changes';
import { Claim, withClaim } from './host/claim';
import { readOtherClaims } from './host/other-claims';
import { Placement } from './host/place';
import { examine, settleInterruptedSync } from './host/reconcile';
import { Stage } from './host/stage';
import { Site } from './job';
import { count, log } from './log';
import { sortLeftovers } from './ownership';
import { Patterns } from './patterns';
import { withTransport } from './transport/connect';
import { HostGone } from './transport/transport';

/** A host that is being destroyed gets less patience than one that is booting. */
const LONGEST_WAIT_SECONDS = 10;

/** Removes what the site's owner placed, unless a sync under another clean-up has come since. */
export async function cleanUp(site: Site, cleanupId: string): Promise<void> {
  const remove = async (claim: Claim) => {
    if (claim.manifest.facts.cleanupId === cleanupId) await removeEverything(claim, site);
    else log(`Nothing in ${site.destination} is ours to remove.`);
  };
  try {
    await withTransport(
      site,
      (transport) => withClaim(transport, site, 'write', remove),
      LONGEST_WAIT_SECONDS,
    );
  } catch (error) {
    if (!(error instanceof HostGone)) throw error;
    log(`The host is gone, so ${site.destination} was not cleaned up. ${error.message}`);
  }
}

async function removeEverything(claim: Claim, site: Site): Promise<void> {
  const { session, manifest, view, host } = claim;
  const [others] = await Promise.all([readOtherClaims(claim), examine(claim, new Map())]);
  settleInterruptedSync(claim);
  const { unwanted } = sortLeftovers(claim, new Map(), others);
  const changes = await planChanges(view, { wanted: [], unwanted, records: manifest.entries, login: host });
  const placement = new Placement(claim, view, changes, new Patterns([]));
  placement.check();
  await placement.saveForeignContent();
  placement.goLive(new Stage(claim));
  await session.ask(`remove_empty_parents ${manifest.facts.createdParents}\nremove_tree "$claim"`);
  const files = changes.remove.filter(({ kind }) => kind !== 'folder');
  log(`Removed ${count(files.length, 'file')} from ${site.destination}.`);
}
