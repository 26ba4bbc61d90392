import { hash } from 'node:crypto';
import { Bytes, Entry, isRuledFolder, Kind } from '../entry';
import { Location } from './packs';
import { Permissions } from './permissions';
import { kindOf, Scan, Stat } from './walk';

export interface StagedEntry extends Entry, Permissions, Location {}

const DETAILS = /^(\w+) (\d+)(!?) (\S*) (\S*) (.*)$/s;
const ROWS_AT_ONCE = 2000;

/** The entries of a staged tree, in columns: most edits leave most rows alone, and those need no object. */
export class TreeIndex {
  /** The reverse of `text` and `numbers`. */
  static parse(text: Buffer, numbers: Buffer): TreeIndex {
    const fields = text.toString('latin1').split('\0');
    const length = (fields.length - 1) >> 1;
    const column = (field: number) => Array.from({ length }, (_, row) => fields[2 * row + field]!);
    const all = new Float64Array(new Uint8Array(numbers).buffer);
    const stats = all.subarray(0, length * Stat.count);
    return new TreeIndex({ paths: column(0), stats }, column(1), all.subarray(stats.length));
  }

  readonly paths: Bytes[];
  readonly stats: Float64Array;

  constructor(
    { paths, stats }: Scan,
    /** Kind, permissions and content, as text. */
    private readonly details = new Array<Bytes>(paths.length),
    /** Each file's pack and offset. */
    private readonly places = new Float64Array(2 * paths.length),
  ) {
    this.paths = paths;
    this.stats = stats;
  }

  get length(): number {
    return this.paths.length;
  }

  stat(row: number, field: number): number {
    return this.stats[row * Stat.count + field]!;
  }

  kindAt(row: number): Kind {
    return kindOf(this.stat(row, Stat.mode))!;
  }

  sizeAt(row: number): number {
    return this.kindAt(row) === 'file' ? this.stat(row, Stat.size) : 0;
  }

  packAt(row: number): number {
    return this.places[2 * row]!;
  }

  entryAt(row: number): StagedEntry {
    const [, kind, mode, ruled, owner, group, content] = DETAILS.exec(this.details[row]!)!;
    return {
      path: this.paths[row]!,
      kind: kind as Kind,
      mode: Number(mode),
      size: this.sizeAt(row),
      content: content!,
      pack: this.packAt(row),
      offset: this.places[2 * row + 1]!,
      explicit: ruled === '!',
      owner: owner || undefined,
      group: group || undefined,
    };
  }

  entries(): StagedEntry[] {
    return this.paths.map((_, row) => this.entryAt(row));
  }

  describe(row: number, { mode, explicit, owner = '', group = '' }: Permissions, content: Bytes): void {
    const kind = this.kindAt(row);
    const ruled = isRuledFolder({ kind, explicit }) ? '!' : '';
    this.details[row] = `${kind} ${mode}${ruled} ${owner} ${group} ${content}`;
  }

  locate(row: number, { pack, offset }: Location): void {
    this.places[2 * row] = pack;
    this.places[2 * row + 1] = offset;
  }

  /** Takes over a row of an earlier index, if its metadata has not changed. Says whether it did. */
  reuse(row: number, earlier: TreeIndex, earlierRow: number): boolean {
    for (let field = 0; field < Stat.count; field++) {
      if (this.stat(row, field) !== earlier.stat(earlierRow, field)) return false;
    }
    this.details[row] = earlier.details[earlierRow]!;
    this.places[2 * row] = earlier.places[2 * earlierRow]!;
    this.places[2 * row + 1] = earlier.places[2 * earlierRow + 1]!;
    return true;
  }

  /** What a plan compares. It must never change for the same entries, or an upgrade would plan a sync. */
  text(): Buffer {
    const parts: Buffer[] = [];
    for (let start = 0; start < this.length; start += ROWS_AT_ONCE) {
      const fields: Bytes[] = [];
      for (let row = start; row < Math.min(this.length, start + ROWS_AT_ONCE); row++) {
        fields.push(this.paths[row]!, this.details[row]!);
      }
      parts.push(Buffer.from(`${fields.join('\0')}\0`, 'latin1'));
    }
    return Buffer.concat(parts);
  }

  numbers(): Buffer {
    const columns = [this.stats, this.places];
    return Buffer.concat(columns.map((each) => Buffer.from(each.buffer, each.byteOffset, each.byteLength)));
  }

  /** How many bytes a row takes in `text`. */
  widthAt(row: number): number {
    return this.paths[row]!.length + this.details[row]!.length + 2;
  }
}

export function hashOfText(text: Buffer): string {
  return hash('sha256', text);
}
