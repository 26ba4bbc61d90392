import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../common/errors';
import { writeFileAtomically } from '../../common/write-file';
import { Bytes, Entry, isRuledFolder, Kind, KINDS } from '../entry';
import { slices } from '../lists';
import { bytesInUse, Location, packName } from './packs';
import { Permissions } from './permissions';
import { nameOf } from './scan';

// A snapshot is the copy of a source in the stack folder: packs of bytes, an index, and a summary.

const VERSION = 5;
const SUMMARY = 'summary.json';
const ROWS_AT_ONCE = 2000;
const LONGEST_REST_OF_A_ROW = '\0folder 4095!   \0'.length;

export interface SnapshotEntry extends Entry, Permissions, Location {}

/** The files of the index. Each has one item for each entry, and is named after its SHA-256. */
interface Index<T> {
  /** What a plan compares: see `rowOf`. */
  readonly rows: T;
  /** The rest of an entry, as four 64-bit floats: its size, pack and offset, and 1 if a rule gave its mode. */
  readonly numbers: T;
  /** With `stamps`, the scan that the snapshot was taken from. The next synth compares its own. */
  readonly names: T;
  readonly stamps: T;
}

const NUMBERS_OF_AN_ENTRY = 4;

/** Written last, so it names only complete files. */
export interface Summary {
  readonly contentHash: string;
  readonly fileCount: number;
  /** What the plan shows: a line for each file or folder, and the text of chosen files. */
  readonly listing: string;
  readonly texts: Record<string, string>;
  readonly hashes: Index<string>;
  /** Every other file in the folder, with its size. */
  readonly sizes: Record<string, number>;
}

/** It must never change for the same entry, or an upgrade would plan a sync. */
function rowOf(entry: SnapshotEntry): Bytes {
  const { path, kind, mode, owner = '', group = '', content } = entry;
  return `${path}\0${kind} ${mode}${isRuledFolder(entry) ? '!' : ''} ${owner} ${group} ${content}\0`;
}

export function endOfRow(rows: Buffer, start: number): number {
  return rows.indexOf(0, rows.indexOf(0, start) + 1) + 1;
}

/** Returns nothing if the folder holds no complete snapshot of this version. */
export function readSummary(folder: string): Summary | undefined {
  try {
    const summary = JSON.parse(fs.readFileSync(path.join(folder, SUMMARY), 'utf8'));
    const isWhole = ([name, size]: [string, unknown]) => fs.statSync(`${folder}/${name}`).size === size;
    return summary.version === VERSION && Object.entries(summary.sizes).every(isWhole) ? summary : undefined;
  } catch {
    return undefined;
  }
}

/** Sorted within each folder, and each folder before its content. */
export function readEntries(folder: string, summary: Summary): SnapshotEntry[] {
  return parseEntries(readIndexFile(folder, summary, 'rows'), readIndexFile(folder, summary, 'numbers'));
}

function parseEntries(rowsFile: Buffer, numbersFile: Buffer): SnapshotEntry[] {
  const rows = rowsFile.toString('latin1');
  const numbers = floatsOf(numbersFile);
  const row = /([^\0]*)\0(\w+) (\d+)!? (\S*) (\S*) ([^\0]*)\0/y;
  const entries: SnapshotEntry[] = [];
  for (let at = 0; at < numbers.length; at += NUMBERS_OF_AN_ENTRY) {
    const fields = row.exec(rows)!;
    entries.push({
      path: fields[1]!,
      kind: KINDS[KINDS.indexOf(fields[2] as Kind)]!,
      mode: Number(fields[3]),
      explicit: numbers[at + 3] === 1,
      owner: fields[4] || undefined,
      group: fields[5] || undefined,
      size: numbers[at]!,
      content: fields[6]!,
      pack: numbers[at + 1]!,
      offset: numbers[at + 2]!,
    });
  }
  return entries;
}

/** What the last synth left. Returns nothing if any part of it is missing or damaged. */
export function readLastSnapshot(folder: string) {
  const summary = readSummary(folder);
  if (!summary) return undefined;
  try {
    const rows = readIndexFile(folder, summary, 'rows');
    const numbers = readIndexFile(folder, summary, 'numbers');
    const names = readIndexFile(folder, summary, 'names').toString('latin1').split('\0').filter(Boolean);
    const stamps = floatsOf(readIndexFile(folder, summary, 'stamps'));
    return { summary, names, stamps, entries: () => parseEntries(rows, numbers) };
  } catch {
    return undefined;
  }
}

/** Records a snapshot whose packs are already in `folder`, and removes whatever it does not use. */
export function writeSnapshot(
  folder: string,
  { entries, rows, stamps }: { entries: SnapshotEntry[]; rows: Buffer; stamps: Float64Array },
  forPlan: Pick<Summary, 'fileCount' | 'listing' | 'texts'>,
): Summary {
  const sizes = Object.fromEntries([...bytesInUse(entries)].map(([pack, size]) => [packName(pack), size]));
  const write = (part: keyof Index<unknown>, bytes: Buffer) => {
    const sum = hash('sha256', bytes);
    writeFileAtomically(path.join(folder, `${sum}.${part}`), bytes, 0o600);
    sizes[`${sum}.${part}`] = bytes.byteLength;
    return sum;
  };
  const numbers = new Float64Array(entries.length * NUMBERS_OF_AN_ENTRY);
  entries.forEach(({ size, pack, offset, explicit }, at) =>
    numbers.set([size, pack, offset, explicit ? 1 : 0], at * NUMBERS_OF_AN_ENTRY),
  );
  const names = entries.map(({ path, kind }) => nameOf(path, kind));
  const hashes = {
    rows: write('rows', rows),
    numbers: write('numbers', bytesOf(numbers)),
    names: write('names', Buffer.from(names.join('\0'), 'latin1')),
    stamps: write('stamps', bytesOf(stamps)),
  };

  const summary = { ...forPlan, contentHash: hashes.rows, hashes, sizes };
  writeFileAtomically(path.join(folder, SUMMARY), JSON.stringify({ version: VERSION, ...summary }), 0o600);
  for (const name of fs.readdirSync(folder)) {
    if (name !== SUMMARY && !Object.hasOwn(sizes, name)) fs.unlinkSync(path.join(folder, name));
  }
  return summary;
}

/** Written in slices, since the rows of a large tree would take several times the memory as strings. */
export function rowsOf(entries: SnapshotEntry[]): Buffer {
  const roomFor = ({ path, owner = '', group = '', content }: SnapshotEntry) =>
    path.length + owner.length + group.length + content.length + LONGEST_REST_OF_A_ROW;
  const rows = Buffer.allocUnsafe(entries.reduce((sum, entry) => sum + roomFor(entry), 0));
  let end = 0;
  for (const slice of slices(entries, ROWS_AT_ONCE))
    end += rows.write(slice.map(rowOf).join(''), end, 'latin1');
  return rows.subarray(0, end);
}

export function damagedCopy(what: string): UserError {
  return new UserError(
    `The stack folder's copy of ${what} is damaged. Delete its "groundwork" folder and run synth again.`,
  );
}

function readIndexFile(folder: string, { hashes }: Summary, part: keyof Index<unknown>): Buffer {
  const bytes = fs.readFileSync(path.join(folder, `${hashes[part]}.${part}`));
  if (hash('sha256', bytes) !== hashes[part]) throw damagedCopy('the source');
  return bytes;
}

function floatsOf(bytes: Buffer): Float64Array {
  return new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / Float64Array.BYTES_PER_ELEMENT);
}

function bytesOf(floats: Float64Array): Buffer {
  return Buffer.from(floats.buffer, floats.byteOffset, floats.byteLength);
}
