import { pathsOf } from '../shell';
import { sameContent } from './changes';
import { Claim } from './claim';
import { Placed, Undo, Update } from './manifest';

/** Learns what the host has at every path that is ours or wanted, hashing only what could match. */
export async function examine(claim: Claim, wanted: Placed[]): Promise<void> {
  const { view, manifest } = claim;
  await claim.finishSurvey();
  const { entries, pending, undo } = manifest;
  const recorded = view.isComplete ? [] : [...entries.keys(), ...pending.keys(), ...undo.keys()];
  await Promise.all([
    view.look([...pathsOf(wanted), ...recorded]),
    undo.size > 0 && view.lookForRollbackCopies(),
  ]);
  const sizes = new Map(wanted.flatMap(({ path, size }) => (view.at(path) ? [[path, size] as const] : [])));
  await view.read(({ path, size }) => {
    const candidates = [entries.get(path), pending.get(path), undo.get(path)?.record, undo.get(path)?.was];
    return sizes.get(path) === size || candidates.some((candidate) => candidate?.size === size);
  });
}

/** The manifest knows owners only where a rule has set them, so a new rule needs a look. */
export function learnRuledOwners({ view }: Claim, entries: Placed[]): Promise<void> {
  const isUnknown = (entry: Placed, id: 'uid' | 'gid') =>
    entry[id] !== undefined && view.at(entry.path)?.[id] === undefined;
  return view.refresh(pathsOf(entries.filter((entry) => isUnknown(entry, 'uid') || isUnknown(entry, 'gid'))));
}

/**
 * What the manifest has missed of an interrupted sync: which entries it did place, and which the host has rolled
 * back since.
 */
export function outcomeOfInterruptedSync({ view, manifest }: Claim): Update | undefined {
  const { entries, pending, undo } = manifest;
  if (pending.size + undo.size === 0) return undefined;
  const isThere = (entry: Placed | undefined) => {
    const found = entry && view.at(entry.path);
    return found !== undefined && sameContent(entry!, found);
  };
  const isRestored = ({ path, was, record }: Undo) => {
    if (isThere(pending.get(path)) || isThere(entries.get(path))) return false;
    const found = view.at(path);
    if (!found || !was) return !found && !was;
    // A foreign file may never have been hashed.
    return isThere(was) || (!record && was.content === '' && was.size === found.size);
  };
  const restored = [...undo.values()].filter(isRestored);
  const isDecided = !view.hasRollbackCopies && [...undo.values()].every(({ copies }) => copies !== undefined);
  return {
    clear: isDecided ? ['pending', 'undo'] : ['pending'],
    drop: pathsOf(restored),
    set: [...[...pending.values()].filter(isThere), ...restored.flatMap(({ record }) => record ?? [])],
  };
}

export function settleInterruptedSync(claim: Claim): void {
  const outcome = outcomeOfInterruptedSync(claim);
  if (outcome) claim.record(outcome);
}
