import { ancestorsOf, Bytes, displayName, Entry, octal } from '../entry';
import { Claim } from '../host/claim';
import { Placed } from '../host/manifest';
import { Found } from '../host/view';
import { SyncPlan } from '../plan';
import { pathsOf } from '../shell';
import { Wanted } from '../transfer/content';
import { FileChange, FileState } from './host-diff';

/** A change, with the two versions whose content can be compared. */
export interface Comparison {
  readonly change: FileChange;
  readonly path: Bytes;
  readonly found?: Found;
  readonly wanted?: Wanted;
}

/** The plan's changes, one for each path, in the order of the paths. */
export function listChanges({ view, manifest }: Claim, { changes }: SyncPlan): Comparison[] {
  const notOurs = new Set(pathsOf(changes.save));
  const originOf = (path: Bytes): FileChange['onHost'] => {
    if (!notOurs.has(path)) return undefined;
    const record = manifest.entries.get(path);
    return record && record.adopted === undefined ? 'edited' : 'foreign';
  };
  const describe = (
    action: FileChange['action'],
    path: Bytes,
    found?: Found,
    entry?: Placed,
  ): FileChange => ({
    path: displayName(path),
    action,
    onHost: originOf(path),
    before: found && stateOf(found, entry),
    after: entry && stateOf(entry, found),
  });

  const created = changes.create.map((wanted): Comparison => {
    const { path } = wanted;
    const found = view.at(path);
    const action = !found ? 'add' : notOurs.has(path) ? 'overwrite' : 'change';
    return { change: describe(action, path, found, wanted), path, found, wanted };
  });
  const adjusted = changes.adjust.map((entry): Comparison => {
    const { path } = entry;
    return { change: describe('permissions', path, view.at(path), entry), path };
  });

  const replaced = new Set(pathsOf(changes.create));
  const leaving = [...changes.clear.filter(({ path }) => !replaced.has(path)), ...changes.remove];
  // A folder goes with its content, unless others still have files in it.
  const emptied = ancestorsOf(pathsOf(leaving));
  const removed = leaving
    .filter(({ path }) => !emptied.has(path))
    .map((found): Comparison => {
      const { path } = found;
      // Our own old file is in the source's history, and may have been sensitive under an earlier version.
      return { change: describe('remove', path, found), path, found: notOurs.has(path) ? found : undefined };
    });
  return [...created, ...adjusted, ...removed].sort((a, b) => (a.path < b.path ? -1 : 1));
}

type Owned = Entry & { readonly uid?: number; readonly gid?: number };

export function stateOf(entry: Owned, other?: Owned): FileState {
  const ifDifferent = (id: 'uid' | 'gid') =>
    other?.[id] !== undefined && other[id] !== entry[id] ? entry[id] : undefined;
  const isLink = entry.kind === 'link';
  return {
    kind: entry.kind,
    mode: isLink ? undefined : octal(entry.mode),
    uid: ifDifferent('uid'),
    gid: ifDifferent('gid'),
    target: isLink ? displayName(entry.content) : undefined,
  };
}
