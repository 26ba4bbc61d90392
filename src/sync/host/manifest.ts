import { UserError } from '../../common/errors';
import { Bytes } from '../entry';
import { joinBytes, linesOf } from '../lists';
import { fromLine, KnownLines, Line, toLines, updateOf } from './manifest-lines';
import { Facts, Placed, Undo, Update } from './manifest-types';

export * from './manifest-types';

const VERSION = 2;
const HEADER = 'cdktf-groundwork manifest';

/** A log of updates, so that a small sync uploads a few lines. */
export class Manifest {
  /** Returns nothing for a damaged manifest. */
  static parse(data: Buffer, known?: KnownLines): Manifest | undefined {
    const manifest = new Manifest();
    const [header, ...lines] = [...linesOf(data)].filter(({ length }) => length > 0);
    if (!header) return manifest;
    const version = Number(new RegExp(`^${HEADER} (\\d+)$`).exec(header.toString())?.[1]);
    if (version > VERSION) {
      throw new UserError(`The manifest on the host has version ${version}. Upgrade cdktf-groundwork.`);
    }
    if (version !== VERSION) return undefined;
    let previous: Line | undefined;
    for (const text of lines) {
      const line = fromLine(text, known);
      // A full disk or a cut connection can tear the last line, and then its step has not happened.
      if (!line) return text === lines.at(-1) ? manifest : undefined;
      manifest.apply(updateOf(line, previous));
      previous = line;
    }
    manifest.isWhole = true;
    return manifest;
  }

  entries = new Map<Bytes, Placed>();
  /** Entries that an unfinished sync may or may not have placed. */
  pending = new Map<Bytes, Placed>();
  /** Changed paths whose hooks have not finished. */
  readonly owed = new Set<Bytes>();
  readonly undo = new Map<Bytes, Undo>();
  readonly facts: Facts = { sequence: 0, createdParents: 0, settledHooks: [] };
  /** How many items the log holds, superseded ones included. */
  length = 0;
  /** Whether the host has a log that can be continued. */
  isWhole = false;
  /** It stands in for one that could not be read. */
  isDamaged = false;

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
      if (this.entries.size === 0) this.entries = this.pending;
      else for (const entry of this.pending.values()) this.entries.set(entry.path, entry);
      this.pending = new Map();
    }
    for (const entry of pending) this.pending.set(entry.path, entry);
    for (const path of owed) this.owed.add(path);
    for (const item of undo) this.undo.set(item.path, item);
    Object.assign(this.facts, facts);
    this.length += 1 + drop.length + set.length + pending.length + owed.length + undo.length;
  }

  /** Each superseded entry costs every later sync the download of its line. */
  get needsSnapshot(): boolean {
    return !this.isWhole || (this.pending.size === 0 && this.length > 1.01 * this.liveItems + 100);
  }

  /** The whole manifest, without its history. */
  snapshot(): Buffer {
    const { entries, pending, owed, undo, facts } = this;
    this.length = 1 + this.liveItems;
    this.isWhole = true;
    const lists = { set: [...entries.values()], pending: [...pending.values()], undo: [...undo.values()] };
    const header = Buffer.from(`${HEADER} ${VERSION}\n`);
    return joinBytes(header, toLines({ ...lists, owed: [...owed], facts }));
  }

  private get liveItems(): number {
    return this.entries.size + this.pending.size + this.owed.size + this.undo.size;
  }
}
