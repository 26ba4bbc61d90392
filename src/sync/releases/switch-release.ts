import { LiveChange } from '../activate';
import { toText } from '../entry';
import { rollsBack } from '../hooks';
import { Claim } from '../host/claim';
import { SyncJob } from '../job';
import { count, log, someNames } from '../log';
import { SyncPlan } from '../plan';
import { pathsOf, quote } from '../shell';
import { ReleasePlan } from './plan-release';
import { pruneReleases } from './prune';
import { Release, writeReleaseList } from './release-list';

/** Every sync reads the list of releases, so it names only the files that are most worth a copy. */
const MOST_SUPERSEDED_FILES = 50;
const SMALLEST_SUPERSEDED_FILE = 32 << 10;

/** The manifest's new entries stay pending until `confirmRelease`, so switching back needs no record. */
export function switchRelease(job: SyncJob, claim: Claim, plan: SyncPlan, release: ReleasePlan): LiveChange {
  const { session, manifest } = claim;
  const { id, live, previous, leftBehind } = release;
  const mayReturn = rollsBack(job.hooks) && previous !== id;
  const rollback = {
    script: `switch_release ${quote(previous ?? '')}`,
    paths: plan.owed,
    record: () => claim.record({ clear: ['pending'] }),
  };
  return {
    folder: '"$(live_folder)"',
    rollback: mayReturn ? rollback : undefined,
    prepare() {
      session.run('start_using_releases');
      claim.record({ facts: { release: manifest.facts.release ?? '' } });
      // The list names this place from now on, as the manifest does. Building a release has seen to that.
      if (release.action !== 'build') writeReleaseList(claim, release.list);
      if (release.list.isDamaged)
        log('The list of releases on the host is damaged, so the earlier ones stay.');
      if (mayReturn) session.run(`note_previous_release ${quote(previous ?? '')}`);
    },
    goLive() {
      if (id === live) return;
      session.run(`switch_release ${id}`);
      log(`Switching to the ${release.action === 'reuse' ? 'kept' : 'new'} release ${id}.`);
      if (leftBehind.length === 0) return;
      log(
        `It lacks ${count(leftBehind.length, 'path')} that we did not place in ${toText(live!)}: ` +
          `${someNames(leftBehind)}. To keep a path from release to release, list it in releases.shared.`,
      );
    },
  };
}

/** Records that the release has passed its hooks, and prunes the old ones. */
export async function confirmRelease(job: SyncJob, claim: Claim, plan: SyncPlan, release: ReleasePlan) {
  const { session } = claim;
  const { id, tree, files, live } = release;
  const others = release.list.releases
    .filter((other) => other.id !== id)
    .map((other) => (other.id === live ? { ...other, superseded: supersededFiles(claim, plan) } : other));
  const list = { ...release.list, releases: [...others, { id, tree, files, passed: true }] };
  writeReleaseList(claim, list);
  session.run('drop_rollback_copies');
  claim.record({ drop: pathsOf(plan.unwanted), confirm: true, facts: { release: id } });

  // The signatures so far are the previous release's, and must not vouch for this one.
  session.run('forget_signatures');
  claim.noteSignatures(plan.pathsChange);
  await pruneReleases(claim, list, job.releases!.keep);
  // Last, because removing a hard link changes the signature of the file that remains.
  session.run(`renew_signatures ${id}`);
}

function supersededFiles({ view }: Claim, { changes }: SyncPlan): Release['superseded'] {
  const replaced = changes.create.flatMap(({ path }) => view.at(path) ?? []);
  return [...replaced, ...changes.remove]
    .filter(({ kind, size, content }) => kind === 'file' && content && size >= SMALLEST_SUPERSEDED_FILE)
    .sort((a, b) => b.size - a.size)
    .slice(0, MOST_SUPERSEDED_FILES)
    .map(({ path, content }) => ({ path, content }));
}
