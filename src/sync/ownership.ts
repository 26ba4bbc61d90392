import { Bytes } from './entry';
import { Claim } from './host/claim';
import { Placed } from './host/manifest';
import { belongsToOthers, OtherClaim } from './host/other-claims';
import { count, log, someNames } from './log';
import { pathsOf, quote } from './shell';

/** Splits the entries that we no longer want into those to remove and those that others hold by now. */
export function sortLeftovers({ manifest }: Claim, paths: Iterable<Bytes>, others: OtherClaim[]) {
  const [unwanted, lost]: [Placed[], Placed[]] = [[], []];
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
    if (taken.length > 0)
      log(`Taking over ${count(taken.length, 'file')} from ${other.label}: ${someNames(taken)}`);
  }
  return Math.max(1, manifest.facts.sequence, ...others.map(({ sequence }) => sequence + 1));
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
