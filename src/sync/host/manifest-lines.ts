import { createHash } from 'node:crypto';
import { UserError } from '../../common/errors';
import { Bytes, digest, isRuledFolder, isSafeRelativePath, KINDS, quickHash } from '../entry';
import { linesOf, slices } from '../lists';
import type { Placed, Update } from './manifest';

// A manifest is a log of updates, one on each line as a checksum and JSON.

const CHECKSUM_LENGTH = 44;
/** About as many entries share a line, so that reading one needs little memory. */
const USUAL_ITEMS = 256;
const MOST_ITEMS = 2000;
const ENTRY_LISTS = ['set', 'pending'] as const;

type Extras = Pick<Placed, 'uid' | 'gid' | 'adopted' | 'chunks' | 'explicit'>;
type Row = [path: Bytes, kind: number, mode: number, size: number, content: Bytes, extras?: Extras];

/** Lines that the host need not send, by their checksums. */
export type KnownLines = ReadonlyMap<string, { update: Update; json: () => string }>;

/** A small update takes one line. */
export function toLines(update: Update): Buffer[] {
  const { clear, drop = [], set = [], confirm, pending = [], owed = [], undo = [], facts } = update;
  const parts: object[] = [
    { clear },
    ...Array.from(slices(drop, MOST_ITEMS), (drop) => ({ drop })),
    ...blocksOf(set).map((block) => ({ set: block.map(toRow) })),
    { confirm },
    ...blocksOf(pending).map((block) => ({ pending: block.map(toRow) })),
    ...Array.from(slices(owed, MOST_ITEMS), (owed) => ({ owed })),
    ...Array.from(slices(undo, MOST_ITEMS), (undo) => ({ undo })),
    { facts },
  ];
  const isSmall = [drop, set, pending, owed, undo].every(({ length }) => length <= USUAL_ITEMS);
  return (isSmall ? [Object.assign({}, ...parts)] : parts)
    .map((part) => JSON.stringify(part))
    .filter((json) => json !== '{}')
    .map((json) => Buffer.from(`${digest(json)} ${json}\n`));
}

/** Returns nothing for a damaged line. */
export function fromLine(line: Buffer, known?: KnownLines): Update | undefined {
  const [checksum, json] = [line.toString('latin1', 0, CHECKSUM_LENGTH), line.subarray(CHECKSUM_LENGTH + 1)];
  if (line.length === CHECKSUM_LENGTH) return known?.get(checksum)?.update;
  if (checksum !== digest(json)) return undefined;
  const update = JSON.parse(json.toString());
  for (const list of ENTRY_LISTS) update[list] = update[list]?.map(fromRow);
  return update;
}

/** The lines that a manifest of these entries would hold. After a small edit, the host's has most of them. */
export function predictLines(entries: Placed[]): KnownLines {
  const known = new Map();
  for (const block of blocksOf(entries)) {
    const rows = block.map(toRow);
    const [text, records] = [JSON.stringify(rows), rows.map(fromRow)];
    for (const list of ENTRY_LISTS) {
      // As `toLines` writes it, without encoding the rows twice.
      const json = () => `{"${list}":${text}}`;
      known.set(digest(json()), { update: { [list]: records }, json });
    }
  }
  return known;
}

/** The SHA-256 of a manifest whose known lines the host has cut down to their checksums. */
export function sumOfAllLines(data: Buffer, known: KnownLines): string {
  const sum = createHash('sha256');
  for (const line of linesOf(data)) {
    const json = line.length === CHECKSUM_LENGTH ? known.get(line.toString())?.json() : undefined;
    sum.update(line).update(json ? ` ${json}\n` : '\n');
  }
  return sum.digest('hex');
}

/** The paths decide where a line ends, so that a new entry changes one line only. */
function blocksOf(entries: Placed[]): Placed[][] {
  if (entries.length <= USUAL_ITEMS) return entries.length > 0 ? [entries] : [];
  const blocks: Placed[][] = [];
  let block: Placed[] = [];
  for (const entry of [...entries].sort((a, b) => (a.path < b.path ? -1 : 1))) {
    if (block.length === 0) blocks.push(block);
    if (block.push(entry) === MOST_ITEMS || endsBlock(entry.path)) block = [];
  }
  return blocks;
}

function endsBlock(path: Bytes): boolean {
  return (quickHash(path) >>> 8) % USUAL_ITEMS === 0;
}

function toRow(entry: Placed): Row {
  const { path, kind, mode, size, content, uid, gid, adopted, chunks } = entry;
  const explicit = isRuledFolder(entry) || undefined;
  const row: Row = [path, KINDS.indexOf(kind), mode, size, content];
  if ((uid ?? gid ?? adopted ?? chunks ?? explicit) !== undefined)
    row.push({ uid, gid, adopted, chunks, explicit });
  return row;
}

function fromRow(row: Row): Placed {
  const entry = { path: row[0], kind: KINDS[row[1]]!, mode: row[2], size: row[3], content: row[4] };
  if (!isSafeRelativePath(entry.path))
    throw new UserError('The manifest on the host names a path outside its folder.');
  return row[5] ? { ...entry, ...row[5] } : entry;
}
