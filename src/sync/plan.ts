import { Bytes, Entry, isRuledFolder } from './entry';
import { DueHooks, dueHooks } from './hooks';
import { changedPaths, Changes, planChanges, sameContent } from './host/changes';
import { Claim } from './host/claim';
import { Placed, Update } from './host/manifest';
import { OtherClaim, readOtherClaims } from './host/other-claims';
import { examine, learnRuledOwners, outcomeOfInterruptedSync } from './host/reconcile';
import { SyncJob } from './job';
import { sortLeftovers } from './ownership';
import { Content, Wanted } from './transfer/content';
import { recognize } from './wanted';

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
  /** The entries that the manifest lacks, or describes wrongly. */
  readonly unrecorded: Wanted[];
  /** Recorded entries that have left the source. */
  readonly unwanted: Placed[];
  /** The same, where another claim holds them by now. */
  readonly lost: Bytes[];
  /** The paths that change now, and with them those whose hooks have not finished. Empty without hooks. */
  readonly changed: Bytes[];
  readonly owed: Bytes[];
  readonly due: DueHooks;
  /** Counts the changes, for the log. */
  readonly summary: string;
}

/** Compares `wanted`, whose owners are resolved, with the host. It only reads there, so it needs no lock. */
export async function planSync(job: SyncJob, claim: Claim, wanted: Map<Bytes, Wanted>): Promise<SyncPlan> {
  const { manifest, view, host } = claim;
  const entries = [...wanted.values()];
  const content = new Content(job.tree.folder);

  const { open, leftovers } = await narrowDown(claim, wanted, entries);
  const [others] = await Promise.all([readOtherClaims(claim), examine(claim, open)]);
  const interrupted = outcomeOfInterruptedSync(claim);
  if (interrupted) manifest.apply(interrupted);
  await learnRuledOwners(claim, open);
  recognize(claim, open, others, content);
  const { unwanted, lost } = sortLeftovers(claim, leftovers, others);
  const changes = await planChanges(view, { wanted: open, unwanted, records: manifest.entries, login: host });
  const unrecorded = open.filter((entry) => !sameRecord(entry, manifest.entries.get(entry.path)));

  const changed = hasHooks(job) ? changedPaths(changes) : [];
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
    unrecorded,
    unwanted,
    lost,
    changed,
    owed,
    due,
    summary,
  };
}

export function hasHooks({ hooks }: SyncJob): boolean {
  return hooks.validate.length + hooks.onChange.length + hooks.healthCheck.length > 0;
}

/** Most entries of most syncs are as recorded, here and on the host, and need no further thought. */
async function narrowDown(claim: Claim, wanted: Map<Bytes, Wanted>, all: Wanted[]) {
  const { entries, pending } = claim.manifest;
  const news = new Set<Wanted>();
  let recorded = 0;
  for (const entry of all) {
    const record = entries.get(entry.path);
    if (record) recorded++;
    // An adopted folder's mode also depends on who else shares it.
    const isAdoptedFolder = entry.kind === 'folder' && record?.adopted !== undefined;
    if (!record || isAdoptedFolder || !asksTheSame(entry, record)) news.add(entry);
  }
  const candidates = [...(recorded < entries.size ? entries.keys() : []), ...pending.keys()];
  const leftovers = new Set(candidates.filter((path) => !wanted.has(path)));
  await claim.finishSurvey();
  const { suspects } = claim.view;
  // The usual case, which needs no second pass.
  if (suspects?.size === 0) return { open: [...news], leftovers };
  return { open: all.filter((entry) => !suspects || news.has(entry) || suspects.has(entry.path)), leftovers };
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
  return asksTheSame(entry, record) && entry.adopted === record.adopted && entry.chunks === record.chunks;
}

function summarize({ view }: Claim, { create, adjust, clear, remove }: Changes): string {
  const files = (entries: Entry[]) => entries.filter(({ kind }) => kind !== 'folder');
  const added = files(create).filter(({ path }) => (view.at(path)?.kind ?? 'folder') === 'folder').length;
  const changed = files(create).length - added + adjust.length;
  return `${added} added, ${changed} changed, ${files([...clear, ...remove]).length} removed`;
}
