import { Bytes } from './entry';
import { Claim } from './host/claim';
import { Manifest, Placed } from './host/manifest';
import { belongsToOthers, OtherClaim } from './host/other-claims';
import { Stage } from './host/stage';
import { count, log, someNames } from './log';
import { forPaths, pathsOf, quote } from './shell';

const MOST_LEFT_NAMES = 200;

/** Splits the entries that we no longer want into those to remove and those that others hold by now. */
export function sortLeftovers({ manifest }: Claim, paths: Iterable<Bytes>, others: OtherClaim[]) {
  const unwanted: Placed[] = [];
  const lost: Placed[] = [];
  for (const path of paths) {
    const entry = manifest.entries.get(path);
    if (entry) (belongsToOthers(others, entry) ? lost : unwanted).push(entry);
  }
  return { unwanted, lost: pathsOf(lost) };
}

/** The sequence number that makes our claim the newest. Says which files that takes from others. */
export function takeOver(
  { manifest }: Claim,
  wanted: ReadonlyMap<Bytes, Placed>,
  others: OtherClaim[],
): number {
  for (const other of others) {
    const taken = [...other.entries.keys()].filter(
      (path) =>
        (wanted.get(path)?.kind ?? 'folder') !== 'folder' && (other.isNewer || !manifest.entries.has(path)),
    );
    if (taken.length === 0) continue;
    log(`Taking over ${count(taken.length, 'file')} from ${other.label}: ${someNames(taken)}`);
    const left = filesBeyond(wanted, other.entries);
    if (left.length === 0) continue;
    log(
      `Leaving ${count(left.length, 'file')} of ${other.label} on the host. If that construct is gone or ` +
        `renamed, remove them by hand: ${someNames(left, MOST_LEFT_NAMES)}`,
    );
  }
  return Math.max(1, manifest.facts.sequence, ...others.map(({ sequence }) => sequence + 1));
}

/** Root has a manifest of its own, so its first sync does not remove what only the login's lists. */
export async function nameFilesLeftByLogin(claim: Claim, wanted: ReadonlyMap<Bytes, Placed>): Promise<void> {
  const { session, manifest, host } = claim;
  if (manifest.entries.size > 0 || host.missing > 0 || host.isEmpty) return;
  const before = Manifest.parse(await session.askBytes('print_manifest_of_login'));
  const left = before ? filesBeyond(wanted, before.entries) : [];
  if (left.length === 0) return;
  log(
    `Leaving ${count(left.length, 'file')} that this construct placed without sudo and no longer has. ` +
      `Remove them by hand: ${someNames(left, MOST_LEFT_NAMES)}`,
  );
}

function filesBeyond(wanted: ReadonlyMap<Bytes, Placed>, entries: ReadonlyMap<Bytes, Placed>): Bytes[] {
  return [...entries].flatMap(([path, { kind }]) => (kind === 'folder' || wanted.has(path) ? [] : path));
}

/**
 * Gives adopted files the time that placed ones get. They may belong to a claim that we cannot see, such as that
 * of another user, and its clean-up goes by this mark.
 */
export function markAsOurs({ session }: Claim, stage: Stage, files: Bytes[]): void {
  if (files.length === 0) return;
  session.run(
    forPaths('require_unchanged', files) +
      // Only its owner may set a file's time.
      forPaths(`${stage.touch} -c`, files, '.', '2>/dev/null || :') +
      `file_time=${stage.fileTime}\n${forPaths('print_placed', files, '.', '>>"$work/notes"')}`,
  );
}

/**
 * The files among `entries` that a sync has placed or adopted since our last one. It dates them in whole seconds,
 * which an edit does not.
 */
export async function findMarkedByOthers({ session, view }: Claim, entries: Placed[]): Promise<Set<Bytes>> {
  const files = entries
    .flatMap(({ path }) => view.at(path) ?? [])
    .filter(({ modified }) => modified !== undefined);
  if (files.length === 0) return new Set();
  const lastSync = await view.timeOfManifest();
  const later = files.filter(({ kind, modified }) => kind !== 'folder' && modified! >= lastSync);
  if (later.length === 0) return new Set();
  const times = (await session.ask(forPaths('print_exact_times', pathsOf(later)))).split('\n');
  return new Set(pathsOf(later.filter((_, index) => !/\.0*[1-9]/.test(times[index] ?? ''))));
}

/** Forgets the claims that have nothing left, such as the one of a renamed construct or a lost state. */
export function retireEmptyClaims(claim: Claim, others: OtherClaim[]): void {
  const { manifest, session } = claim;
  const preserved = new Set(manifest.facts.preserved);
  for (const { folder, entries, isContained, createdParents } of others) {
    if (
      !isContained ||
      entries.size === 0 ||
      ![...entries.keys()].every((path) => manifest.entries.has(path) || preserved.has(path))
    )
      continue;
    if (createdParents > manifest.facts.createdParents) claim.record({ facts: { createdParents } });
    session.run(`remove_tree ${quote(folder)}`);
  }
}
