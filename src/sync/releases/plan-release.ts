import { ancestorsOf, Bytes, digest } from '../entry';
import { changedPaths, Changes, sameContent, samePermissions } from '../host/changes';
import { Claim } from '../host/claim';
import { HostView } from '../host/view';
import { SyncJob } from '../job';
import { pathsOf, quote } from '../shell';
import { countFiles, refuseToShrink } from '../shrink-guard';
import { Wanted } from '../transfer/content';
import { mayGoUnheard } from '../transport/session';
import { isCache } from './caches';
import { UsableState } from './layout';
import { newReleaseId, Release, ReleaseList } from './release-list';
import { DividedTree, findMissingShared, MissingShared } from './shared';
import { checkTakeover } from './takeover';

/** Which release is to be live, and how it comes about. */
export interface ReleasePlan extends Release, MissingShared {
  /** `stay` with the live release, `reuse` a kept one, or `build` a new one. */
  readonly action: 'stay' | 'reuse' | 'build';
  readonly live?: Bytes;
  /** The last release that passed its hooks, to which a failure returns. */
  readonly previous?: Bytes;
  readonly list: ReleaseList;
  /** The paths in the live release that we did not place there, and that the next one will not have. */
  readonly foreign: Bytes[];
  /** Those of them that a user may miss. */
  readonly leftBehind: Bytes[];
  /** A kept release of the same files that has been changed on the host. */
  readonly damaged?: Bytes;
}

/** `changes` lead from the live release to the wanted one. This only reads on the host. */
export async function planRelease(
  job: SyncJob,
  claim: Claim,
  state: UsableState,
  divided: DividedTree,
  changes: Changes,
): Promise<ReleasePlan> {
  const { live, lastGood: previous } = state;
  // The host may have confirmed the live release after its runner had gone.
  const releases = state.list.releases.map((each) =>
    each.id === previous ? { ...each, passed: true } : each,
  );
  const list = { ...state.list, releases, placeId: job.cleanup?.placeId };
  const entries = [...divided.release.values()];
  const tree = digest(JSON.stringify([job.tree.contentHash, job.generated, [...divided.sharedPaths].sort()]));
  const files = countFiles(entries);
  const liveRelease = list.releases.find(({ id }) => id === live);

  const stays = liveRelease?.tree === tree && changedPaths(changes).length === 0;
  const listing = mayGoUnheard(live && !stays ? findForeign(claim, divided, changes) : Promise.resolve([]));
  const missing = await findMissingShared(claim, job, divided, changes.save);
  const foreign = await listing;
  refuseToShrink(job, liveRelease?.files ?? countLiveFiles(claim, entries, foreign), files);
  if (live && !liveRelease) await checkTakeover(claim, divided, changes, foreign);
  const leftBehind = foreign.filter((path) => !isCache(path));
  const common = { live, previous, list, ...missing, foreign, leftBehind };
  if (stays) return { ...common, ...liveRelease, action: 'stay' };

  const kept = list.releases.filter((release) => release.tree === tree && release.id !== live).at(-1);
  if (kept && (await isIntact(claim, kept, entries))) return { ...common, ...kept, action: 'reuse' };
  const id = newReleaseId(claim.host.time);
  return { ...common, id, tree, files, passed: false, action: 'build', damaged: kept?.id };
}

/** For a release that another tool has placed. Of foreign paths only the names are known, so an empty folder counts. */
function countLiveFiles({ view }: Claim, entries: Wanted[], foreign: Bytes[]): number {
  const folders = ancestorsOf(foreign);
  const alsoOurs = entries.flatMap(({ path }) => view.at(path) ?? []);
  return countFiles(alsoOurs) + foreign.filter((path) => !folders.has(path)).length;
}

/** The host counts first, which spares the transfer of the names where it has only those that we know. */
async function findForeign({ session, view }: Claim, { release }: DividedTree, changes: Changes) {
  const leaving = new Set(
    pathsOf([...changes.clear, ...changes.remove]).filter((path) => !release.has(path)),
  );
  let known = leaving.size;
  for (const path of release.keys()) if (view.at(path)) known++;
  const names = (await session.ask(`print_names_unless ${known}`)).split('\0').slice(0, -1);
  return names
    .map((name) => name.slice('./'.length))
    .filter((path) => !release.has(path) && !leaving.has(path));
}

/** Reads every file, since a write to one in the live release also shows in each release that shares it. */
async function isIntact({ session }: Claim, { id }: Release, entries: Wanted[]): Promise<boolean> {
  const folder = `"$destination/releases/"${quote(id)}`;
  if (!(await session.ask(`[ ! -d ${folder} ] || [ -L ${folder} ] || echo there`))) return false;
  const view = new HostView(session, true);
  session.run(`way_back=$PWD\ncd ${folder}`);
  await view.look(pathsOf(entries));
  await view.read(() => true);
  session.run('cd "$way_back"');
  return entries.every((entry) => {
    const found = view.at(entry.path);
    return found && sameContent(entry, found) && samePermissions(entry, found);
  });
}
