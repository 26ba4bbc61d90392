import { Bytes, Entry, isRuledFolder, Kind, kindOf } from '../entry';
import type { Location } from './packs';
import type { Permissions } from './permissions';

export interface StagedEntry extends Entry, Permissions, Location {}

/** The numbers of a row. `below` counts the rows inside a folder, and `width` the row's bytes of text. */
export const Column = {
  mode: 0,
  size: 1,
  inode: 2,
  modified: 3,
  changed: 4,
  pack: 5,
  offset: 6,
  below: 7,
  width: 8,
} as const;
export const COLUMNS = 9;

/** The source folder itself, which is no entry and has no text. */
export const ROOT = 0;

const ROW = /^([^\0]*)\0(\w+) (\d+)(!?) (\S*) (\S*) (.*)\0$/s;

/** What a plan compares. It must never change for the same entry, or an upgrade would plan a sync. */
export function rowText(path: Bytes, kind: Kind, permissions: Permissions, content: Bytes): Bytes {
  const { mode, explicit, owner = '', group = '' } = permissions;
  const ruled = isRuledFolder({ kind, explicit }) ? '!' : '';
  return `${path}\0${kind} ${mode}${ruled} ${owner} ${group} ${content}\0`;
}

/**
 * The rows of a staged tree, sorted within each folder, and each folder before its content.
 * They stay as they are stored: most edits leave most rows alone, and those need no object.
 */
export class TreeIndex {
  readonly length: number;
  private readonly starts: Uint32Array;
  private decoded?: Bytes;

  constructor(
    readonly text: Buffer,
    readonly numbers: Float64Array,
  ) {
    this.length = numbers.length / COLUMNS;
    this.starts = new Uint32Array(this.length + 1);
    for (let row = 0, end = 0; row < this.length; row++) {
      this.starts[row + 1] = end += numbers[row * COLUMNS + Column.width]!;
    }
  }

  at(row: number, column: number): number {
    return this.numbers[row * COLUMNS + column]!;
  }

  kindAt(row: number): Kind {
    return kindOf(this.at(row, Column.mode))!;
  }

  pathAt(row: number): Bytes {
    const start = this.starts[row]!;
    return this.characters.slice(start, this.characters.indexOf('\0', start));
  }

  /** The next row that does not lie inside this one. */
  after(row: number): number {
    return row + 1 + this.at(row, Column.below);
  }

  childrenOf(folder: number): number[] {
    const children: number[] = [];
    for (let row = folder + 1, end = this.after(folder); row < end; row = this.after(row)) children.push(row);
    return children;
  }

  textOf(from: number, to: number): Buffer {
    return this.text.subarray(this.starts[from], this.starts[to]);
  }

  entryAt(row: number): StagedEntry {
    const text = this.characters.slice(this.starts[row], this.starts[row + 1]);
    const [, path, kind, mode, ruled, owner, group, content] = ROW.exec(text)!;
    return {
      path: path!,
      kind: kind as Kind,
      mode: Number(mode),
      size: kind === 'file' ? this.at(row, Column.size) : 0,
      content: content!,
      pack: this.at(row, Column.pack),
      offset: this.at(row, Column.offset),
      explicit: ruled === '!',
      owner: owner || undefined,
      group: group || undefined,
    };
  }

  entries(): StagedEntry[] {
    return Array.from({ length: this.length - 1 }, (_, number) => this.entryAt(ROOT + 1 + number));
  }

  locate(row: number, { pack, offset }: Location): void {
    this.numbers[row * COLUMNS + Column.pack] = pack;
    this.numbers[row * COLUMNS + Column.offset] = offset;
  }

  private get characters(): Bytes {
    return (this.decoded ??= this.text.toString('latin1'));
  }
}
