import { UserError } from '../../common/errors';
import { Bytes, isRuledFolder, isSafeRelativePath, KINDS } from '../entry';
import type { Placed } from './manifest';

/** What the source says of an entry, and so is known before the host has answered. */
export type Row = [
  path: Bytes,
  kind: number,
  mode: number,
  size: number,
  content: Bytes,
  more?: Partial<Placed>,
];

/** What only the sync finds out. Neighbours mostly have the same, so each holds for a number of rows. */
export type Extras = Array<[rows: number, values: Pick<Placed, 'uid' | 'gid' | 'adopted' | 'chunks'>]>;

export function toRow(entry: Placed): Row {
  const row: Row = [entry.path, KINDS.indexOf(entry.kind), entry.mode, entry.size, entry.content];
  if (isRuledFolder(entry)) row.push({ explicit: true });
  return row;
}

export function fromRow(row: Row): Placed {
  const entry = { path: row[0], kind: KINDS[row[1]]!, mode: row[2], size: row[3], content: row[4] };
  if (!isSafeRelativePath(entry.path))
    throw new UserError('The manifest on the host names a path outside its folder.');
  return row[5] ? { ...entry, ...row[5] } : entry;
}

/** Returns nothing if no entry has any. */
export function extrasOf(entries: Placed[]): Extras | undefined {
  if (entries.every(({ uid, gid, adopted, chunks }) => (uid ?? gid ?? adopted ?? chunks) === undefined))
    return undefined;
  const extras: Extras = [];
  for (const { uid, gid, adopted, chunks } of entries) {
    const [run, last] = [extras.at(-1), extras.at(-1)?.[1]];
    if (last && last.uid === uid && last.gid === gid && last.adopted === adopted && last.chunks === chunks)
      run![0]++;
    else extras.push([1, { uid, gid, adopted, chunks }]);
  }
  return extras;
}

export function withExtras(entries: Placed[], extras: Extras): Placed[] {
  let end = 0;
  return extras.flatMap(([rows, { uid, gid, adopted, chunks }]) =>
    // Spelt out, since spreading takes several times as long.
    entries.slice(end, (end += rows)).map(({ path, kind, mode, size, content, explicit }) => {
      return { path, kind, mode, size, content, explicit, uid, gid, adopted, chunks };
    }),
  );
}
