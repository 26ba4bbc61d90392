import { Bytes } from '../entry';
import { pathsOf } from '../shell';
import { sameContent } from './changes';
import { Claim } from './claim';
import { Placed } from './manifest';

/** Learns what the host has at every path that is ours or wanted, hashing only what could match. */
export async function examine({ view, manifest }: Claim, wanted: ReadonlyMap<Bytes, Placed>): Promise<void> {
  const candidates = [wanted, manifest.entries, manifest.pending];
  await view.look(
    (function* () {
      for (const entries of candidates) yield* entries.keys();
    })(),
  );
  await view.read(({ path, size }) => candidates.some((entries) => entries.get(path)?.size === size));
}

/** The manifest knows owners only where a rule has set them, so a new rule needs a look. */
export function learnRuledOwners({ view }: Claim, entries: Placed[]): Promise<void> {
  const isUnknown = (entry: Placed, id: 'uid' | 'gid') =>
    entry[id] !== undefined && view.at(entry.path)?.[id] === undefined;
  return view.refresh(pathsOf(entries.filter((entry) => isUnknown(entry, 'uid') || isUnknown(entry, 'gid'))));
}

/** Of the entries that an interrupted sync meant to place, keeps those that it did. */
export function settleInterruptedSync(claim: Claim): void {
  const { view, manifest } = claim;
  if (manifest.pending.size === 0) return;
  const set = [...manifest.pending.values()].filter((entry) => {
    const found = view.at(entry.path);
    return found && sameContent(entry, found);
  });
  claim.record({ clear: ['pending'], set });
}
