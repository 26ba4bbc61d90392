import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { inParallel } from '../common/in-parallel';
import { planChanges } from './host/changes';
import { Claim } from './host/claim';
import { UnusableDestination, withClaim } from './host/open-claim';
import { readOtherClaims } from './host/other-claims';
import { Placement } from './host/place';
import { examine, settleInterruptedSync } from './host/reconcile';
import { Stage } from './host/stage';
import { Site } from './job';
import { count, log, someNames } from './log';
import { Notes } from './notes';
import { findMarkedByOthers, sortLeftovers } from './ownership';
import { Patterns } from './patterns';
import { removeAllReleases } from './releases/prune';
import { pathsOf } from './shell';
import { withTransport } from './transport/connect';
import { HostGone } from './transport/transport';

/** A host that is being left gets less patience than one that is booting. */
const LONGEST_WAIT_SECONDS = 10;
const HOSTS_AT_ONCE = 10;

/**
 * Removes what we placed at every place that has been left. After a move, a failure is only logged: the
 * new places work, and the old settings can no longer be corrected.
 */
export async function cleanUp(cleanupId: string, occasion: 'move' | 'destroy'): Promise<void> {
  const notes = new Notes(cleanupId);
  const inUse = occasion === 'move' ? notes.inUse : new Set<string>();
  const failures: string[] = [];
  const empty = async ({ site, placeId, file }: Notes['left'][number]) => {
    try {
      await emptyPlace(site, placeId, inUse);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const reason = `${site.destination} was not cleaned up. ${error.message}`;
      if (occasion === 'destroy' && !(error instanceof HostGone || error instanceof UnusableDestination)) {
        failures.push(`${reason}\nTo leave its files there, delete ${path.resolve(file)} and destroy again.`);
        return;
      }
      log(reason);
    }
    fs.rmSync(file);
  };
  if (occasion === 'destroy' && notes.left.length === 0) {
    log(
      'No host is on record, so nothing is removed. If a destroy has failed before and the stack folder has ' +
        'lost its .terraform since, the files are still on the hosts.',
    );
  }
  await inParallel(notes.left, HOSTS_AT_ONCE, empty);
  if (failures.length > 0) throw new UserError(failures.join('\n'));
  notes.clear();
}

/** Each sync stores its place's id in the claim, so an id that is no longer there has nothing to remove. */
function emptyPlace(site: Site, placeId: string, inUse: Set<string>): Promise<void> {
  const remove = async (claim: Claim) => {
    const { session, manifest, host } = claim;
    if (manifest.isDamaged)
      throw new UserError('The manifest on the host is damaged, so our files are unknown.');
    if (manifest.facts.placeId !== placeId) return;
    if (host.releases) await removeAllReleases(claim, site.destination, placeId);
    else await removeEverything(claim, site, inUse);
    await session.ask(`remove_empty_parents ${manifest.facts.createdParents}\nrm -rf "$claim"`);
  };
  return withTransport(
    site,
    (transport) => withClaim(transport, site, 'write', remove),
    LONGEST_WAIT_SECONDS,
  );
}

async function removeEverything(claim: Claim, site: Site, inUse: Set<string>): Promise<void> {
  const { session, manifest, view, host } = claim;
  const [others] = await Promise.all([readOtherClaims(claim), examine(claim, [])]);
  const marked = await findMarkedByOthers(claim, [...manifest.entries.values()]);
  settleInterruptedSync(claim);
  const leftovers = sortLeftovers(claim, manifest.entries.keys(), others).unwanted;
  // A new place may be this folder again, on shared storage or under another user, where no claim shows it.
  const identities = await view.identify(inUse.size > 0 ? pathsOf(leftovers) : []);
  const unused = leftovers.filter(({ path }) => !inUse.has(identities.get(path) ?? ''));
  const taken = pathsOf(unused).filter((path) => marked.has(path));
  if (taken.length > 0)
    log(`Leaving ${count(taken.length, 'file')} that a later sync has taken over: ${someNames(taken)}`);
  // A folder bears no mark, and that sync may need an empty one.
  const unwanted = unused.filter(({ path, kind }) =>
    kind === 'folder' ? taken.length === 0 : !marked.has(path),
  );
  const changes = await planChanges(view, { wanted: [], unwanted, records: manifest.entries, login: host });
  const placement = new Placement(claim, view, changes, new Patterns([]));
  placement.checkAccess();
  await placement.saveForeignContent();
  placement.lastLook();
  placement.goLive(new Stage(claim));
  await session.ask();
  const files = changes.remove.filter(({ kind }) => kind !== 'folder');
  log(`Removed ${count(files.length, 'file')} from ${site.destination}.`);
}
