import { UserError } from '../../common/errors';
import { Bytes, isRuledFolder, isSafeRelativePath, KINDS } from '../entry';
import { Placed } from './manifest-types';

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
export type Extras = Array<[rows: number, values: ExtraValues]>;
type ExtraValues = Pick<Placed, 'uid' | 'gid' | 'adopted' | 'original' | 'chunks'>;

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
  if (entries.every((entry) => hasSameExtras(entry, {}))) return undefined;
  const extras: Extras = [];
  for (const entry of entries) {
    const { uid, gid, adopted, original, chunks } = entry;
    const run = extras.at(-1);
    if (run && hasSameExtras(run[1], entry)) run[0]++;
    else extras.push([1, { uid, gid, adopted, original, chunks }]);
  }
  return extras;
}

export function hasSameExtras(left: ExtraValues, right: ExtraValues): boolean {
  return (
    left.uid === right.uid &&
    left.gid === right.gid &&
    left.adopted === right.adopted &&
    left.original?.join() === right.original?.join() &&
    left.chunks === right.chunks
  );
}

export function withExtras(entries: Placed[], extras: Extras): Placed[] {
  let end = 0;
  return extras.flatMap(([rows, { uid, gid, adopted, original, chunks }]) =>
    // Spelt out, since spreading takes several times as long.
    entries.slice(end, (end += rows)).map(({ path, kind, mode, size, content, explicit }) => {
      return { path, kind, mode, size, content, explicit, uid, gid, adopted, original, chunks };
    }),
  );
}
