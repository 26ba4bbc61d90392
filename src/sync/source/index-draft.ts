import type { Stats } from 'node:fs';
import { Bytes } from '../entry';
import type { Location } from './packs';
import { Column, COLUMNS, TreeIndex } from './tree-index';

const ROWS_AT_ONCE = 2000;

/** Neighbouring rows, of the earlier index or of those added. */
interface Run {
  readonly isKept: boolean;
  readonly from: number;
  to: number;
}

/** Gives an added row its text, and a file its place. */
export type Describe = (path: Bytes, mode: number) => { text: Bytes; location?: Location };

/** The next index, as runs of the earlier one's rows with new rows between them. */
export class IndexDraft {
  length = 0;
  private readonly startedAt = Date.now();
  private readonly runs: Run[] = [];
  private readonly addedPaths: Bytes[] = [];
  private addedNumbers = new Float64Array(64 * COLUMNS);
  private readonly rowsBelow = new Map<number, number>();

  constructor(readonly earlier?: TreeIndex) {}

  get hasChanges(): boolean {
    return this.addedPaths.length > 0 || this.length !== this.earlier?.length;
  }

  /** Takes over a row of the earlier index, if its metadata has not changed. Says whether it did. */
  keep(row: number, stat: Stats): boolean {
    const [numbers, at] = [this.earlier!.numbers, row * COLUMNS];
    const isSame =
      numbers[at + Column.changed] === stat.ctimeMs &&
      numbers[at + Column.modified] === stat.mtimeMs &&
      numbers[at + Column.inode] === stat.ino &&
      numbers[at + Column.size] === stat.size &&
      numbers[at + Column.mode] === stat.mode;
    if (isSame) this.append(true, row);
    return isSame;
  }

  add(path: Bytes, stat: Stats): void {
    const at = this.addedPaths.length * COLUMNS;
    if (at === this.addedNumbers.length) {
      const full = this.addedNumbers;
      (this.addedNumbers = new Float64Array(2 * at)).set(full);
    }
    // A second edit within one tick of the file system's clock would leave the same metadata.
    const tick = stat.ctimeMs % 10 === 0 ? 2100 : 50;
    const numbers = this.addedNumbers;
    numbers[at + Column.changed] = stat.ctimeMs > this.startedAt - tick ? -1 : stat.ctimeMs;
    numbers[at + Column.modified] = stat.mtimeMs;
    numbers[at + Column.inode] = stat.ino;
    numbers[at + Column.size] = stat.size;
    numbers[at + Column.mode] = stat.mode;
    this.append(false, this.addedPaths.push(path) - 1);
  }

  /** All rows since the folder's own lie inside it. */
  endFolder(row: number): void {
    this.rowsBelow.set(row, this.length - row - 1);
  }

  /** Calls `describe` for the added rows, in their order. */
  finish(describe: Describe): TreeIndex {
    const [added, numbers] = [this.describeAdded(describe), new Float64Array(this.length * COLUMNS)];
    let end = 0;
    const texts = this.runs.map(({ isKept, from, to }) => {
      const index = isKept ? this.earlier! : added;
      numbers.set(index.numbers.subarray(from * COLUMNS, to * COLUMNS), end * COLUMNS);
      end += to - from;
      return index.textOf(from, to);
    });
    for (const [row, count] of this.rowsBelow) numbers[row * COLUMNS + Column.below] = count;
    return new TreeIndex(Buffer.concat(texts), numbers);
  }

  private append(isKept: boolean, row: number): void {
    const run = this.runs[this.runs.length - 1];
    if (run?.isKept === isKept && run.to === row) run.to++;
    else this.runs.push({ isKept, from: row, to: row + 1 });
    this.length++;
  }

  private describeAdded(describe: Describe): TreeIndex {
    const numbers = this.addedNumbers.subarray(0, this.addedPaths.length * COLUMNS);
    const [parts, texts]: [Buffer[], Bytes[]] = [[], []];
    const endPart = () => parts.push(Buffer.from(texts.splice(0).join(''), 'latin1'));
    this.addedPaths.forEach((path, row) => {
      const at = row * COLUMNS;
      const { text, location } = describe(path, numbers[at + Column.mode]!);
      numbers[at + Column.width] = text.length;
      numbers[at + Column.pack] = location?.pack ?? 0;
      numbers[at + Column.offset] = location?.offset ?? 0;
      if (texts.push(text) === ROWS_AT_ONCE) endPart();
    });
    endPart();
    return new TreeIndex(Buffer.concat(parts), numbers);
  }
}
