import { hash } from 'node:crypto';
import { UserError } from '../../common/errors';
import { Bytes, Entry, isSafeRelativePath, KINDS } from '../entry';
import { linesOf, slices } from '../lists';

const VERSION = 1;
const HEADER = 'cdktf-groundwork manifest';

/** The hash and length of a piece of a large file. */
export type Chunk = [hash: string, length: number];

/** An entry that a construct has on a host. */
export interface Placed extends Entry {
  /** Only where a rule sets them. */
  uid?: number;
  gid?: number;
  /** It was there before us, with this mode. */
  adopted?: number;
  chunks?: Chunk[];
  /** A rule gave its mode. Stored for folders, which claims may share. */
  readonly explicit?: boolean;
}

/** What a rollback returns a path to: what was there, and what the manifest said of it. */
export interface Undo {
  readonly path: Bytes;
  readonly was?: Placed;
  readonly record?: Placed;
}

export interface Facts {
  label?: string;
  /** Of two overlapping claims, the higher one is the newer. */
  sequence: number;
  /** Changes with the entries, and ties them to the signatures that the host has noted. */
  revision?: string;
  /** How many folders we created, from the destination upwards. */
  createdParents: number;
  /** Fingerprints of the hooks that are not owed a run. */
  settledHooks: string[];
  driftToken?: string;
  /** The place resource of the latest sync, and of the latest that succeeded. */
  placeId?: string;
  arrivedAt?: string;
}

/** One step, applied in the order of these fields. */
export interface Update {
  /** Lists to empty. */
  readonly clear?: Array<'pending' | 'owed' | 'undo'>;
  readonly drop?: Bytes[];
  readonly set?: Placed[];
  /** The pending entries are all in place. */
  readonly confirm?: boolean;
  readonly pending?: Placed[];
  readonly owed?: Bytes[];
  readonly undo?: Undo[];
  readonly facts?: Partial<Facts>;
}

type Row = [
  string,
  number,
  number,
  number,
  string,
  Pick<Placed, 'uid' | 'gid' | 'adopted' | 'chunks' | 'explicit'>?,
];

/** A log of updates, one checksummed JSON line each, so that a small sync uploads a few lines. */
export class Manifest {
  /** Returns nothing for a damaged manifest. */
  static parse(data: Buffer): Manifest | undefined {
    const manifest = new Manifest();
    const [header, ...lines] = linesOf(data);
    if (!header) return manifest;
    const version = Number(new RegExp(`^${HEADER} (\\d+)$`).exec(header.toString())?.[1]);
    if (version > VERSION) {
      throw new UserError(`The manifest on the host has version ${version}. Upgrade cdktf-groundwork.`);
    }
    if (version !== VERSION) return undefined;
    for (const line of lines) {
      const json = line.subarray(17);
      if (line.toString('latin1', 0, 16) !== checksum(json)) return undefined;
      const update = JSON.parse(json.toString());
      for (const list of ['set', 'pending']) update[list] = update[list]?.map(fromRow);
      manifest.apply(update);
    }
    return manifest;
  }

  readonly entries = new Map<Bytes, Placed>();
  /** Entries that an unfinished sync may or may not have placed. */
  readonly pending = new Map<Bytes, Placed>();
  /** Changed paths whose hooks have not finished. */
  readonly owed = new Set<Bytes>();
  readonly undo = new Map<Bytes, Undo>();
  readonly facts: Facts = { sequence: 0, createdParents: 0, settledHooks: [] };
  /** How many items the log holds, superseded ones included. */
  length = 0;

  apply({
    clear = [],
    drop = [],
    set = [],
    confirm,
    pending = [],
    owed = [],
    undo = [],
    facts,
  }: Update): void {
    for (const list of clear) this[list].clear();
    for (const path of drop) this.entries.delete(path);
    for (const entry of set) this.entries.set(entry.path, entry);
    if (confirm) {
      for (const entry of this.pending.values()) this.entries.set(entry.path, entry);
      this.pending.clear();
    }
    for (const entry of pending) this.pending.set(entry.path, entry);
    for (const path of owed) this.owed.add(path);
    for (const item of undo) this.undo.set(item.path, item);
    Object.assign(this.facts, facts);
    this.length += 1 + drop.length + set.length + pending.length + owed.length + undo.length;
  }

  /** The whole manifest, without its history. */
  snapshot(): Buffer {
    const { entries, pending, owed, undo, facts } = this;
    this.length = 1 + entries.size + pending.size + owed.size + undo.size;
    const lists = { set: [...entries.values()], pending: [...pending.values()], undo: [...undo.values()] };
    return serialize({ ...lists, owed: [...owed], facts }, `${HEADER} ${VERSION}\n`);
  }
}

/** Long lists are spread over lines, so that reading one needs little memory. */
export function serialize(update: Update, header = ''): Buffer {
  const lines = [Buffer.from(header)];
  const add = (part: object) => {
    const json = JSON.stringify(part);
    lines.push(Buffer.from(`${checksum(json)} ${json}\n`));
  };
  const addList = <T>(name: string, items: T[] = [], encode: (item: T) => unknown = (item) => item) => {
    for (const slice of slices(items, 2000)) add({ [name]: slice.map(encode) });
  };
  if (update.clear) add({ clear: update.clear });
  addList('drop', update.drop);
  addList('set', update.set, toRow);
  if (update.confirm) add({ confirm: true });
  addList('pending', update.pending, toRow);
  addList('owed', update.owed);
  addList('undo', update.undo);
  if (update.facts) add({ facts: update.facts });
  return Buffer.concat(lines);
}

function toRow(entry: Placed): Row {
  const { path, kind, mode, size, content, uid, gid, adopted, chunks } = entry;
  const row: Row = [path, KINDS.indexOf(kind), mode, size, content];
  const explicit = isRuledFolder(entry) || undefined;
  if ((uid ?? gid ?? adopted ?? chunks ?? explicit) !== undefined)
    row.push({ uid, gid, adopted, chunks, explicit });
  return row;
}

export function isRuledFolder(entry: Placed | undefined): boolean {
  return entry?.kind === 'folder' && entry.explicit === true;
}

function fromRow([path, kind, mode, size, content, rest]: Row): Placed {
  if (!isSafeRelativePath(path))
    throw new UserError('The manifest on the host names a path outside its folder.');
  const entry = { path, kind: KINDS[kind]!, mode, size, content };
  return rest ? { ...entry, ...rest } : entry;
}

function checksum(json: string | Buffer): string {
  return hash('sha256', json).slice(0, 16);
}
