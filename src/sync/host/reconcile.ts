import { pathsOf } from '../shell';
import { sameContent } from './changes';
import { Claim } from './claim';
import { Placed, Update } from './manifest';

/** Learns what the host has at every path that is ours or wanted, hashing only what could match. */
export async function examine(claim: Claim, wanted: Placed[]): Promise<void> {
  const { view, manifest } = claim;
  await claim.finishSurvey();
  const recorded = view.isComplete ? [] : [...manifest.entries.keys(), ...manifest.pending.keys()];
  await view.look([...pathsOf(wanted), ...recorded]);
  const sizes = new Map(wanted.flatMap(({ path, size }) => (view.at(path) ? [[path, size] as const] : [])));
  await view.read(({ path, size }) =>
    [sizes.get(path), manifest.entries.get(path)?.size, manifest.pending.get(path)?.size].includes(size),
  );
}

/** The manifest knows owners only where a rule has set them, so a new rule needs a look. */
export function learnRuledOwners({ view }: Claim, entries: Placed[]): Promise<void> {
  const isUnknown = (entry: Placed, id: 'uid' | 'gid') =>
    entry[id] !== undefined && view.at(entry.path)?.[id] === undefined;
  return view.refresh(pathsOf(entries.filter((entry) => isUnknown(entry, 'uid') || isUnknown(entry, 'gid'))));
}

/** Of the entries that an interrupted sync meant to place, keeps those that it did. */
export function outcomeOfInterruptedSync({ view, manifest }: Claim): Update | undefined {
  if (manifest.pending.size === 0) return undefined;
  const set = [...manifest.pending.values()].filter((entry) => {
    const found = view.at(entry.path);
    return found && sameContent(entry, found);
  });
  return { clear: ['pending'], set };
}

export function settleInterruptedSync(claim: Claim): void {
  const outcome = outcomeOfInterruptedSync(claim);
  if (outcome) claim.record(outcome);
}
