import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFileAtomically } from '../../common/write-file';
import { Entry, KINDS } from '../entry';
import { linesOf, slices } from '../lists';
import { Location } from './packs';
import { Permissions } from './permissions';

const VERSION = 1;
const SUMMARY = 'summary.json';

export interface StagedEntry extends Entry, Permissions, Location {}

/** What a synth needs to know of a staged tree. Written last, so it names only complete files. */
export interface Summary {
  readonly contentHash: string;
  readonly fileCount: number;
  /** What the plan shows: a line for each file or folder, and the text of chosen files. */
  readonly listing: Record<string, string>;
  readonly texts: Record<string, string>;
  /** A hash of the scan that this tree was made from. */
  readonly fingerprint: string;
  /** The stem of the index and the stat cache. */
  readonly stem: string;
  /** Every other file in the folder, with its size. */
  readonly sizes: Record<string, number>;
}

type Row = [string, number, number, number, string, string, number, [boolean, string?, string?]?];

/** Returns nothing if the folder holds no complete tree of this version. */
export function readSummary(folder: string): Summary | undefined {
  try {
    const summary = JSON.parse(fs.readFileSync(path.join(folder, SUMMARY), 'utf8'));
    const isWhole = ([name, size]: [string, unknown]) => fs.statSync(path.join(folder, name)).size === size;
    return summary.version === VERSION && Object.entries(summary.sizes).every(isWhole) ? summary : undefined;
  } catch {
    return undefined;
  }
}

export function readEntries(folder: string, { stem }: Summary): StagedEntry[] {
  const entries: StagedEntry[] = [];
  for (const line of linesOf(fs.readFileSync(path.join(folder, `${stem}.index`)))) {
    for (const row of JSON.parse(line.toString()) as Row[]) entries.push(fromRow(row));
  }
  return entries;
}

export function readStats(folder: string, { stem }: Summary): Float64Array {
  return new Float64Array(new Uint8Array(fs.readFileSync(path.join(folder, `${stem}.stats`))).buffer);
}

/** Records a tree whose packs are already in `folder`, and removes whatever it does not use. */
export function writeTree(
  folder: string,
  entries: StagedEntry[],
  stats: Float64Array,
  description: Omit<Summary, 'sizes'>,
): Summary {
  const [index, cache] = [`${description.stem}.index`, `${description.stem}.stats`];
  const descriptor = fs.openSync(path.join(folder, index), 'w', 0o600);
  for (const slice of slices(entries, 2000)) {
    fs.writeFileSync(descriptor, `${JSON.stringify(slice.map(toRow))}\n`);
  }
  fs.closeSync(descriptor);
  fs.writeFileSync(path.join(folder, cache), stats, { mode: 0o600 });

  const used = new Set([index, cache]);
  for (const { pack } of entries) if (pack) used.add(pack);
  const sizes = Object.fromEntries(
    [...used].map((name) => [name, fs.statSync(path.join(folder, name)).size]),
  );
  const summary = { ...description, sizes };
  writeFileAtomically(path.join(folder, SUMMARY), JSON.stringify({ version: VERSION, ...summary }), 0o600);
  for (const name of fs.readdirSync(folder)) {
    if (name !== SUMMARY && !used.has(name)) fs.rmSync(path.join(folder, name));
  }
  return summary;
}

function toRow({ path, kind, mode, size, content, pack, offset, explicit, owner, group }: StagedEntry): Row {
  const row: Row = [path, KINDS.indexOf(kind), mode, size, content, pack, offset];
  if (explicit || owner || group) row.push([explicit, owner ?? '', group ?? '']);
  return row;
}

function fromRow([path, kind, mode, size, content, pack, offset, ruled]: Row): StagedEntry {
  const [explicit, owner, group] = [ruled?.[0] ?? false, ruled?.[1] || undefined, ruled?.[2] || undefined];
  return { path, kind: KINDS[kind]!, mode, size, content, pack, offset, explicit, owner, group };
}
