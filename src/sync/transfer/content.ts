import { createHash } from 'node:crypto';
import { digest, displayName } from '../entry';
import { Placed } from '../host/manifest';
import { PackReader } from '../source/packs';
import { damagedCopy, SnapshotEntry } from '../source/snapshot';

const WINDOW_SIZE = 1 << 20;

/** An entry that the host should have, and where its bytes are. */
export interface Wanted extends SnapshotEntry, Placed {
  mode: number;
  readonly explicit: boolean;
  /** A generated file's, in place of a pack. */
  readonly bytes?: Buffer;
  /** See `GeneratedEntry`. */
  readonly formerMode?: number;
}

/** Reads the files that are to be synced. */
export class Content {
  private readonly packs: PackReader;
  private window?: Buffer;

  constructor(folder: string) {
    this.packs = new PackReader(folder);
  }

  /** Fills `room` with the whole file, and checks that it is the one that was planned. */
  readInto(entry: Wanted, room: Buffer): void {
    if (digest(this.readPart(entry, room, 0)) !== entry.content) throw damagedCopy(displayName(entry.path));
  }

  /** Fills `room` from `offset` on. Nothing is checked: the host hashes every file that arrives in parts. */
  readPart(entry: Wanted, room: Buffer, offset: number): Buffer {
    if (entry.bytes) entry.bytes.copy(room, 0, offset);
    else this.packs.read(entry, room, offset);
    return room;
  }

  /** The file from start to end. Each window is valid until the next one of any file is taken. */
  *windowsOf(entry: Wanted): Generator<Buffer> {
    this.window ??= Buffer.allocUnsafeSlow(WINDOW_SIZE);
    for (let offset = 0; offset < entry.size; offset += WINDOW_SIZE) {
      yield this.readPart(entry, this.window.subarray(0, entry.size - offset), offset);
    }
  }

  requireIntact(entry: Wanted): void {
    const sum = createHash('sha256');
    for (const window of this.windowsOf(entry)) sum.update(window);
    if (sum.digest('base64') !== entry.content) throw damagedCopy(displayName(entry.path));
  }
}

/** Gives any part of one file, and reads ahead in the direction in which the requests move. */
export class FileWindow {
  private readonly memory: Buffer;
  private start = 0;
  private end = 0;

  constructor(
    private readonly content: Content,
    private readonly entry: Wanted,
  ) {
    this.memory = Buffer.allocUnsafeSlow(Math.min(WINDOW_SIZE, entry.size));
  }

  /** At most a mebibyte, which is valid until the next call. It ends early where the file does. */
  at(offset: number, length: number): Buffer {
    const end = Math.min(offset + length, this.entry.size);
    if (offset < this.start || end > this.end) {
      const start = offset < this.start ? end - this.memory.length : offset;
      this.start = Math.max(0, Math.min(start, this.entry.size - this.memory.length));
      this.end = this.start + this.memory.length;
      this.content.readPart(this.entry, this.memory, this.start);
    }
    return this.memory.subarray(offset - this.start, end - this.start);
  }
}
