import { Bytes } from '../entry';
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
