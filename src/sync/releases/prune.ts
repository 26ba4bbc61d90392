import { Bytes, toText } from '../entry';
import { Claim } from '../host/claim';
import { parseSignatures } from '../host/view';
import { count, log, someNames } from '../log';
import { forPaths, pathsOf, quote } from '../shell';
import { mayGoUnheard } from '../transport/session';
import { isCache } from './caches';
import { parseReleaseState, ReleaseList, writeReleaseList } from './release-list';

/** Removes the releases that never passed, and the oldest beyond `keep`. The last in the list is live. */
export async function pruneReleases(claim: Claim, list: ReleaseList, keep: number): Promise<void> {
  const kept = list.releases.filter(({ passed }) => passed).slice(-keep);
  const doomed = list.releases.filter((release) => !kept.includes(release));
  if (doomed.length === 0) return;
  const removed = await removeReleases(claim, doomed);
  writeReleaseList(claim, { ...list, releases: list.releases.filter(({ id }) => !removed.has(id)) });
}

/** The clean-up of a claim with releases. The shared folder stays, and so do other tools' releases. */
export async function removeAllReleases(claim: Claim, destination: string, placeId: string): Promise<void> {
  const { session, host } = claim;
  const { live, list } = parseReleaseState(host.releases);
  if (list?.placeId !== placeId) {
    if (host.missing === 0)
      log(`The releases in ${destination} stay, since a later sync has taken them over.`);
    return;
  }
  if (list.releases.some(({ id }) => id === live)) session.run("switch_release ''");
  const removed = await removeReleases(claim, list.releases);
  await session.ask('remove_tree "$records"\nremove_empty_folders "$destination/releases"');
  log(`Removed ${count(removed.size, 'release')} from ${destination}.`);
}

/** Resolves to the ids of those that are gone. */
async function removeReleases(claim: Claim, releases: Array<{ id: Bytes }>): Promise<Set<Bytes>> {
  claim.session.run('cd "$destination"');
  const removals = releases.map(({ id }) => mayGoUnheard(removeRelease(claim, id)));
  const outcomes = await Promise.all(removals);
  return new Set(releases.filter((_, index) => outcomes[index]).map(({ id }) => id));
}

/** What was added to a release or edited in it is saved first. If that cannot be done, the release stays. */
async function removeRelease({ session, host }: Claim, id: Bytes): Promise<boolean> {
  const folder = `releases/${id}`;
  const stay = (reason: string) => {
    log(`The old release ${toText(host.destination)}/${folder} stays, because ${reason}.`);
    return false;
  };
  const unreadable = 'it holds files that we did not place, and cannot read to save them. Delete it by hand';
  if ([...host.mounts].some((point) => `${point}/`.startsWith(`${folder}/`))) {
    return stay('a file system is mounted in it');
  }

  const listing = await session.ask(`print_foreign_in_release ${id}`);
  if (listing.endsWith('//closed\n')) return stay(unreadable);
  const foreign = pathsOf(
    parseSignatures(listing).filter(
      ({ path, kind, special }) => kind !== 'folder' && !special && !isCache(path),
    ),
  );
  if (foreign.length > 0) {
    if (await session.ask(forPaths('print_unreadable', foreign, `./${folder}`))) return stay(unreadable);
    const saved = `${host.stateFolder}/saved/${id}`;
    await session.ask(`(\ncd ${folder}\n${forPaths(`save_files ${quote(saved)}`, foreign)})`);
    log(
      `Saved ${count(foreign.length, 'file')} that we did not place in ${toText(saved)}: ${someNames(foreign)}`,
    );
  }
  if (await session.ask(`remove_release ${id}`)) {
    log(
      `Another user's files are left in ${toText(host.destination)}/${folder}. Delete that folder by hand.`,
    );
  }
  return true;
}
