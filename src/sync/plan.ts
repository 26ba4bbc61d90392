import { isDeepStrictEqual } from 'node:util';
import { Bytes, Entry, isRuledFolder } from './entry';
import { recognize, refuseToChangeOwners, refuseToReplaceLinks } from './existing';
import { DueHooks, dueHooks, PHASES } from './hooks';
import { changedPaths, Changes, planChanges, sameContent } from './host/changes';
import { Claim } from './host/claim';
import { Facts, Placed, Update } from './host/manifest';
import { hasSameExtras } from './host/manifest-rows';
import { OtherClaim, readOtherClaims } from './host/other-claims';
import { allSensitivePaths, sensitivePathsOf } from './host/previous-secrets';
import { examine, learnRuledOwners, outcomeOfInterruptedSync } from './host/reconcile';
import { SyncJob } from './job';
import { sortLeftovers } from './ownership';
import { Patterns } from './patterns';
import { findPreserved, refuseToClearPreserved } from './preserve';
import { addPurged, findPurged } from './purge';
import { enterLiveFolder } from './releases/layout';
import { planRelease, ReleasePlan } from './releases/plan-release';
import { divideTree } from './releases/shared';
import { countFiles, refuseToShrink } from './shrink-guard';
import { refuseToReplaceFolder } from './single-file';
import { isLitter } from './source/exclusions';
import { findRespellings, Respellings, respeltRecords } from './spelling';
import { Content, Wanted } from './transfer/content';

/** What a sync is going to do on one host. */
export interface SyncPlan {
  /** The whole tree that the host should have. */
  readonly wanted: Map<Bytes, Wanted>;
  /** The same as a list, with each folder before its content. */
  readonly entries: Wanted[];
  readonly content: Content;
  readonly changes: Changes<Wanted>;
  readonly others: OtherClaim[];
  /** What an interrupted sync turned out to have placed. The host's manifest does not say so yet. */
  readonly interrupted?: Update;
  /** Entries that only get another spelling, and the update of their records, which the host lacks too. */
  readonly respellings: Respellings;
  readonly respelt: Update;
  /** Files that have the right content already, and that no claim lists. */
  readonly adopted: Bytes[];
  /** The entries that the manifest lacks, or describes wrongly. */
  readonly unrecorded: Wanted[];
  /** Recorded entries that have left the source. */
  readonly unwanted: Placed[];
  /** Recorded paths that stay, but are no longer ours: another claim holds them, or they are preserved. */
  readonly lost: Bytes[];
  /** Whether the manifest's list of paths changes. */
  readonly pathsChange: boolean;
  /** With `releases`, the entries are a release's, and the changes lead from the live release to it. */
  readonly release?: ReleasePlan;
  /** The files whose content, old or new, must not be shown. */
  readonly sensitive: ReadonlySet<Bytes>;
  /** What to record once the sync has succeeded. */
  readonly facts: Partial<Facts>;
  /** The paths that change now, and with them those whose hooks have not finished. Empty without hooks. */
  readonly changed: Bytes[];
  readonly owed: Bytes[];
  readonly due: DueHooks;
  /** Counts the changes, for the log. */
  readonly summary: string;
}

/** Compares `source`, whose owners are resolved, with the host. It only reads there, so it needs no lock. */
export async function planSync(job: SyncJob, claim: Claim, source: Map<Bytes, Wanted>): Promise<SyncPlan> {
  const { manifest, view, host } = claim;
  const releases = await enterLiveFolder(job, claim, source);
  const divided = divideTree(source, job.releases?.shared ?? []);
  const wanted = divided.release;
  const all = [...wanted.values()];
  const content = new Content(job.tree.folder);
  const preserve = new Patterns(job.preserve);
  const isManaged = ({ path, kind }: Entry) => !preserve.match(path, kind);

  const { open, leftovers } = await narrowDown(claim, wanted, all);
  const managed = open.filter(isManaged);
  const [claims] = await Promise.all([readOtherClaims(claim), examine(claim, managed)]);
  // A release is built from the source alone: it shares no path with another claim, and adopts nothing.
  const others = releases ? claims.map(withoutPaths) : claims;
  const interrupted = outcomeOfInterruptedSync(claim);
  if (interrupted) manifest.apply(interrupted);
  const respellings = await findRespellings(claim, releases ? [] : managed, leftovers);
  const respelt = respeltRecords(claim, respellings);
  if (respellings.size > 0) manifest.apply(respelt);
  await learnRuledOwners(claim, managed);
  if (!releases) await refuseToReplaceLinks(claim, managed, others);
  const adopted = releases ? [] : recognize(claim, managed, others);
  const preserved = await findPreserved(claim, preserve, all);
  const entries = all.filter(({ path }) => !preserved.displaced.has(path));

  for (const path of preserved.released) leftovers.delete(path);
  const { unwanted, lost } = sortLeftovers(claim, leftovers, others);
  const changes = await planChanges(view, {
    wanted: open.filter((entry) => isManaged(entry) || preserved.missing.has(entry.path)),
    unwanted,
    records: manifest.entries,
    login: host,
  });
  refuseToChangeOwners(claim, changes, new Patterns(job.inPlace));
  refuseToReplaceFolder(job, changes);
  refuseToClearPreserved(preserve, changes);
  addPurged(
    changes,
    await findPurged(claim, job, others, (path) => wanted.has(path) || respellings.has(path)),
  );
  if (!releases) guardSize(job, claim, managed, changes);
  const unrecorded = managed.filter((entry) => !sameRecord(entry, manifest.entries.get(entry.path)));
  const release = releases && (await planRelease(job, claim, releases, divided, changes));

  const changed = hasHooks(job) ? [...pathsForHooks(changes, release), ...[...respellings].flat()] : [];
  const owed = [...new Set([...manifest.owed, ...changed])];
  const due = dueHooks(job.hooks, manifest.facts.settledHooks, owed, entries);
  const summary = summarize(claim, changes);
  return {
    wanted,
    entries,
    content,
    changes,
    others,
    interrupted,
    respellings,
    respelt,
    adopted,
    unrecorded,
    unwanted,
    lost: [...lost, ...preserved.released],
    pathsChange:
      unwanted.length + lost.length + preserved.released.length + respellings.size > 0 ||
      unrecorded.some(({ path }) => !manifest.entries.has(path)),
    release,
    sensitive: allSensitivePaths(job, claim, others),
    facts: changedFacts(claim, {
      sensitive: sensitivePathsOf(job),
      purge: job.purge,
      preserve: job.preserve,
      preserved: preserved.files,
    }),
    changed,
    owed,
    due,
    summary,
  };
}

export function hasHooks({ hooks }: SyncJob): boolean {
  return PHASES.some((phase) => hooks[phase].length > 0);
}

/** No service misses a `.DS_Store`, but each has to move to a new release even if its files are the same. */
function pathsForHooks(changes: Changes, release?: ReleasePlan): Bytes[] {
  const paths = changedPaths({ ...changes, remove: changes.remove.filter(({ path }) => !isLitter(path)) });
  return paths.length === 0 && release && release.action !== 'stay' ? ['.'] : paths;
}

function withoutPaths(other: OtherClaim): OtherClaim {
  return { ...other, entries: new Map(), reserved: new Set() };
}

function guardSize(job: SyncJob, { manifest, view }: Claim, open: Entry[], { clear, remove }: Changes): void {
  const isRecorded = ({ path }: Entry) => manifest.entries.has(path);
  // On a first sync, the tree is the one that another tool has left, and only `purge` can shrink it.
  const isFirst = manifest.entries.size === 0;
  const removed = countFiles(isFirst ? remove : [...clear, ...remove].filter(isRecorded));
  if (removed === 0) return;
  if (isFirst) {
    const staying = countFiles(open.filter(({ path }) => view.at(path)));
    return refuseToShrink(job, staying + removed, countFiles(open));
  }
  const before = countFiles(manifest.entries.values());
  refuseToShrink(job, before, before - removed + countFiles(open.filter((entry) => !isRecorded(entry))));
}

/** Leaves out the lists that the manifest has already, since it grows with each record. */
function changedFacts(
  { manifest }: Claim,
  lists: Pick<Facts, 'sensitive' | 'purge' | 'preserve' | 'preserved'>,
) {
  const isNew = ([name, list]: [string, string[]]) =>
    !isDeepStrictEqual(list, manifest.facts[name as keyof typeof lists] ?? []);
  return Object.fromEntries(Object.entries(lists).filter(isNew));
}

/** Most entries of most syncs are as recorded, here and on the host, and need no further thought. */
async function narrowDown(claim: Claim, wanted: Map<Bytes, Wanted>, all: Wanted[]) {
  const { entries, pending, undo } = claim.manifest;
  const news: Wanted[] = [];
  let recorded = 0;
  for (const entry of all) {
    const record = entries.get(entry.path);
    if (record) recorded++;
    // An adopted folder's mode also depends on who else shares it.
    const isAdoptedFolder = entry.kind === 'folder' && record?.adopted !== undefined;
    if (!record || isAdoptedFolder || !asksTheSame(entry, record)) news.push(entry);
  }
  const candidates = [...(recorded < entries.size ? entries.keys() : []), ...pending.keys(), ...undo.keys()];
  const leftovers = new Set(candidates.filter((path) => !wanted.has(path)));
  await claim.finishSurvey();
  const { suspects } = claim.view;
  // The usual case, which needs no second pass.
  if (suspects?.size === 0) return { open: news, leftovers };
  if (!suspects) return { open: all, leftovers };
  const changed = new Set(news);
  return { open: all.filter((entry) => changed.has(entry) || suspects.has(entry.path)), leftovers };
}

function asksTheSame(entry: Placed, record: Placed): boolean {
  return (
    sameContent(entry, record) &&
    entry.mode === record.mode &&
    entry.uid === record.uid &&
    entry.gid === record.gid &&
    isRuledFolder(entry) === isRuledFolder(record)
  );
}

function sameRecord(entry: Placed, record: Placed | undefined): boolean {
  if (!record) return false;
  return asksTheSame(entry, record) && hasSameExtras(entry, record);
}

function summarize({ view }: Claim, { create, adjust, clear, remove }: Changes): string {
  const files = (entries: Entry[]) => entries.filter(({ kind }) => kind !== 'folder');
  const added = files(create).filter(({ path }) => (view.at(path)?.kind ?? 'folder') === 'folder').length;
  const changed = files(create).length - added + adjust.length;
  return `${added} added, ${changed} changed, ${files([...clear, ...remove]).length} removed`;
}
