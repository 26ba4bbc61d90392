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
export type KnownLines = ReadonlyMap<string, { update: () => Update; json: () => string }>;

/** A small update takes one line. In a large one, rows have lines to themselves, which can be predicted. */
export function* toLines(update: Update): Generator<Buffer> {
  const { drop = [], set = [], pending = [], owed = [], undo = [] } = update;
  const isSmall = [drop, set, pending, owed, undo].every(({ length }) => length <= USUAL_ITEMS);
  const parts = isSmall
    ? [Object.assign({}, ...partsOf(update), { extras: extrasOf([...set, ...pending]) })]
    : partsOf(update);
  for (const part of parts) {
    const json = JSON.stringify(part);
    if (json !== '{}') yield Buffer.from(`${digest(json)} ${json}\n`);
  }
}

/** One at a time, so that the rows of a large tree are never in memory together. */
function* partsOf(update: Update): Generator<object> {
  const { clear, drop = [], set = [], confirm, pending = [], owed = [], undo = [], facts } = update;
  yield { clear };
  for (const slice of slices(drop, MOST_ITEMS)) yield { drop: slice };
  for (const block of blocksOf(set)) yield* [{ extras: extrasOf(block) }, { set: block.map(toRow) }];
  yield { confirm };
  for (const block of blocksOf(pending)) yield* [{ extras: extrasOf(block) }, { pending: block.map(toRow) }];
  for (const slice of slices(owed, MOST_ITEMS)) yield { owed: slice };
  for (const slice of slices(undo, MOST_ITEMS)) yield { undo: slice };
  yield { facts };
}

/** Returns nothing for a damaged line. */
export function fromLine(line: Buffer, known?: KnownLines): Line | undefined {
  const checksum = line.toString('latin1', 0, CHECKSUM_LENGTH);
  const json = line.subarray(CHECKSUM_LENGTH + 1);
  if (line.length === CHECKSUM_LENGTH) return known?.get(checksum)?.update();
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
    const rows = JSON.stringify(block.map(toRow));
    for (const list of ENTRY_LISTS) known.set(digest(`{"${list}":${rows}}`), knownLine(list, block));
  }
  return known;
}

/** Rows and records are made again when they are needed. Kept, they would take 40 MB at 200,000 files. */
function knownLine(list: (typeof ENTRY_LISTS)[number], block: Placed[]) {
  return {
    update: () => ({ [list]: block.map((entry) => fromRow(toRow(entry))) }),
    json: () => JSON.stringify({ [list]: block.map(toRow) }),
  };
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
