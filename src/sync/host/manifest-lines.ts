import { createHash } from 'node:crypto';
import { Bytes, digest, quickHash } from '../entry';
import { linesOf, slices } from '../lists';
import { Extras, extrasOf, fromRow, toRow, withExtras } from './manifest-rows';
import { Placed, Update } from './manifest-types';

// A manifest is a log of updates, one on each line as a checksum and JSON.

const CHECKSUM_LENGTH = 44;
/** About as many entries share a line, so that reading one needs little memory. */
const USUAL_ITEMS = 256;
const MOST_ITEMS = 2000;
const ENTRY_LISTS = ['set', 'pending'] as const;

/** `extras` belong to the next entries, `set` before `pending`: on the same line, or else on the following one. */
export type Line = Update & { readonly extras?: Extras };

/** Lines that the host need not send, by their checksums. */
export type KnownLines = ReadonlyMap<string, { update: Update; json: () => string }>;

/** A small update takes one line. In a large one, rows have lines to themselves, which can be predicted. */
export function toLines(update: Update): Buffer[] {
  const { clear, drop = [], set = [], confirm, pending = [], owed = [], undo = [], facts } = update;
  const inBlocks = (list: string, entries: Placed[]) =>
    blocksOf(entries).flatMap((block) => [{ extras: extrasOf(block) }, { [list]: block.map(toRow) }]);
  const parts: object[] = [
    { clear },
    ...Array.from(slices(drop, MOST_ITEMS), (drop) => ({ drop })),
    ...inBlocks('set', set),
    { confirm },
    ...inBlocks('pending', pending),
    ...Array.from(slices(owed, MOST_ITEMS), (owed) => ({ owed })),
    ...Array.from(slices(undo, MOST_ITEMS), (undo) => ({ undo })),
    { facts },
  ];
  const isSmall = [drop, set, pending, owed, undo].every(({ length }) => length <= USUAL_ITEMS);
  return (isSmall ? [Object.assign({}, ...parts, { extras: extrasOf([...set, ...pending]) })] : parts)
    .map((part) => JSON.stringify(part))
    .filter((json) => json !== '{}')
    .map((json) => Buffer.from(`${digest(json)} ${json}\n`));
}

/** Returns nothing for a damaged line. */
export function fromLine(line: Buffer, known?: KnownLines): Line | undefined {
  const checksum = line.toString('latin1', 0, CHECKSUM_LENGTH);
  const json = line.subarray(CHECKSUM_LENGTH + 1);
  if (line.length === CHECKSUM_LENGTH) return known?.get(checksum)?.update;
  if (checksum !== digest(json)) return undefined;
  const update = JSON.parse(json.toString());
  for (const list of ENTRY_LISTS) update[list] = update[list]?.map(fromRow);
  return update;
}

export function updateOf(line: Line, previous?: Line): Update {
  const hasEntries = (each: Line) => (each.set ?? each.pending) !== undefined;
  const extras = line.extras ?? (previous && !hasEntries(previous) ? previous.extras : undefined);
  if (!extras) return line;
  const { set = [], pending = [] } = line;
  const entries = withExtras([...set, ...pending], extras);
  return { ...line, set: entries.slice(0, set.length), pending: entries.slice(set.length) };
}

/** The lines that a manifest of these entries would hold. After a small edit, the host's has most of them. */
export function predictLines(entries: Placed[]): KnownLines {
  const known = new Map();
  for (const block of blocksOf(entries)) {
    const rows = block.map(toRow);
    const text = JSON.stringify(rows);
    const records = rows.map(fromRow);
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
  return quickHash(path) % USUAL_ITEMS === 0;
}
