import { Bytes, Entry } from '../entry';
import { pathsOf } from '../shell';
import { Placed } from './manifest';
import { Found, hasOwnerOf, HostView, refuseSpecial } from './view';

export const SET_ID_BITS = 0o6000;

/** What it takes to bring the host in line. */
export interface Changes<T extends Placed = Placed> {
  /** Entries to build in the stage and move into place. */
  readonly create: T[];
  /** Entries that are right except for their mode or owner. */
  readonly adjust: Placed[];
  /** What stands in the way of an entry of another kind, and has to go first. */
  readonly clear: Found[];
  readonly remove: Found[];
  /** Files and links about to be lost whose content we did not place. */
  readonly save: Found[];
}

export interface Goal<T extends Placed> {
  readonly wanted: T[];
  readonly unwanted: Placed[];
  /** What we placed, by path. */
  readonly records: ReadonlyMap<Bytes, Placed>;
  /** Who owns an entry that no rule speaks of. */
  readonly login: { uid: number; gid: number };
}

export async function planChanges<T extends Placed>(view: HostView, goal: Goal<T>): Promise<Changes<T>> {
  const { wanted, unwanted, records, login } = goal;
  const changes: Changes<T> = { create: [], adjust: [], clear: [], remove: [], save: [] };
  const discard = (found: Found) => {
    refuseSpecial(found);
    const record = records.get(found.path);
    const isOurs = record && record.adopted === undefined && sameContent(record, found);
    if (found.kind !== 'folder' && !isOurs) changes.save.push(found);
  };

  for (const entry of wanted) {
    const found = view.at(entry.path);
    if (found && sameContent(entry, found)) {
      // An owner whose rule is gone returns to the login.
      const record = records.get(entry.path);
      const uid = entry.uid ?? (record?.uid === undefined ? undefined : login.uid);
      const gid = entry.gid ?? (record?.gid === undefined ? undefined : login.gid);
      const target = uid === entry.uid && gid === entry.gid ? entry : { ...entry, uid, gid };
      const dropsSetId = ((record?.mode ?? 0) & found.mode & ~entry.mode & SET_ID_BITS) !== 0;
      if (samePermissions(target, found) && !dropsSetId) continue;
      // Only its owner can change a file's mode, but whoever writes to its folder can replace it.
      if (entry.kind === 'folder' || login.uid === 0 || (found.uid ?? login.uid) === login.uid) {
        const inherited = entry.kind === 'folder' ? found.mode & SET_ID_BITS & ~(record?.mode ?? 0) : 0;
        changes.adjust.push({ ...target, mode: entry.mode | inherited });
        continue;
      }
    }
    changes.create.push(entry);
    if (!found) continue;
    discard(found);
    if (found.kind === 'folder' || entry.kind === 'folder') changes.clear.push(found);
  }

  for (const found of await view.contentOf(pathsOf(changes.clear.filter(({ kind }) => kind === 'folder')))) {
    discard(found);
    changes.clear.push(found);
  }
  const cleared = new Set(pathsOf(changes.clear));
  for (const { path, kind, adopted } of unwanted) {
    const found = view.at(path);
    if (!found || found.special || cleared.has(path) || (found.kind === 'folder') !== (kind === 'folder'))
      continue;
    if (kind === 'folder' && adopted !== undefined) continue;
    discard(found);
    changes.remove.push(found);
  }
  return changes;
}

export function sameContent(left: Entry, right: Entry): boolean {
  // A file that was not hashed equals nothing.
  return (
    left.kind === right.kind &&
    left.content === right.content &&
    (left.content !== '' || left.kind === 'folder')
  );
}

export function samePermissions(entry: Placed, found: Found): boolean {
  // A folder may inherit a set-group-id bit that nobody asked us for.
  const relevant = { file: 0o7777, folder: 0o1777 | entry.mode, link: 0 }[entry.kind];
  return ((entry.mode ^ found.mode) & relevant) === 0 && hasOwnerOf(entry, found);
}

export function changedPaths({ create, adjust, clear, remove }: Changes): Bytes[] {
  return [...new Set([create, adjust, clear, remove].flatMap(pathsOf))];
}
