import { createHash, randomInt } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorCode, UserError } from '../../common/errors';
import { digest } from '../entry';

/**
 * Staged files lie end to end in packs of about this size, and a larger file has a pack to itself.
 * Packs are much faster to write than copies, and survive archives that lose modes, links or names.
 */
export const PACK_SIZE = 4 << 20;

/** Small enough to stay in the processor's cache between reading, hashing and writing. */
const BLOCK_SIZE = 512 << 10;

export interface Location {
  /** Zero where there are no bytes. */
  readonly pack: number;
  readonly offset: number;
}

export interface Stored extends Location {
  readonly content: string;
}

export class PackWriter {
  private buffer = Buffer.allocUnsafeSlow(BLOCK_SIZE);
  /** After a checkout, noting each file's first reading would cost a write. */
  private flags = fs.constants.O_RDONLY | (fs.constants.O_NOATIME ?? 0);
  private pack = newPack();
  /** The pack's bytes on disk, and those still in the buffer. */
  private written = 0;
  private length = 0;

  constructor(private readonly folder: string) {}

  /** Hashes and stores a file in one reading. If it equals `earlier`, that copy stays in use. */
  addFile(file: fs.PathLike, size: number, earlier?: Stored): Stored {
    const source = this.open(file);
    try {
      if (size > PACK_SIZE) return this.addLargeFile(source, size, earlier);
      this.makeRoom(size);
      requireSize(fs.readSync(source, this.buffer, this.length, size + 1, 0), size);
      const content = digest(this.buffer.subarray(this.length, this.length + size));
      if (content === earlier?.content) return earlier;
      const { pack, offset } = this.keep(size);
      return { pack, offset, content };
    } finally {
      fs.closeSync(source);
    }
  }

  addCopy(reader: PackReader, file: Location & { size: number }): Location {
    this.makeRoom(file.size);
    reader.read(file, this.buffer.subarray(this.length, this.length + file.size));
    return this.keep(file.size);
  }

  flush(): void {
    if (this.length === 0) return;
    const file = path.join(this.folder, packName(this.pack));
    fs.appendFileSync(file, this.buffer.subarray(0, this.length), { mode: 0o600 });
    [this.written, this.length] = [this.written + this.length, 0];
  }

  private open(file: fs.PathLike): number {
    try {
      return fs.openSync(file, this.flags);
    } catch (error) {
      // Only a file's owner may read it unnoted.
      if (errorCode(error) !== 'EPERM') throw error;
      return fs.openSync(file, (this.flags = fs.constants.O_RDONLY));
    }
  }

  /** With a byte to spare, by which a file shows that it has grown. */
  private makeRoom(size: number): void {
    if (this.length + size >= this.buffer.length) this.flush();
    if (size >= this.buffer.length) this.buffer = Buffer.allocUnsafeSlow(PACK_SIZE + 1);
    if (this.written + this.length + size <= PACK_SIZE) return;
    this.flush();
    [this.pack, this.written] = [newPack(), 0];
  }

  private keep(size: number): Location {
    this.length += size;
    return { pack: size === 0 ? 0 : this.pack, offset: this.written + this.length - size };
  }

  private addLargeFile(source: number, size: number, earlier?: Stored): Stored {
    const [pack, sum, block] = [newPack(), createHash('sha256'), Buffer.allocUnsafeSlow(BLOCK_SIZE)];
    const copy = fs.openSync(path.join(this.folder, packName(pack)), 'wx', 0o600);
    try {
      let total = 0;
      for (let count; total <= size && (count = fs.readSync(source, block)) > 0; total += count) {
        sum.update(block.subarray(0, count));
        fs.writeFileSync(copy, block.subarray(0, count));
      }
      requireSize(total, size);
    } finally {
      fs.closeSync(copy);
    }
    const content = sum.digest('base64');
    return content === earlier?.content ? earlier : { pack, offset: 0, content };
  }
}

export class PackReader {
  private current?: { pack: number; descriptor: number };

  constructor(private readonly folder: string) {}

  /** Fills `into` from a stored file, starting `skip` bytes in. A short pack leaves the rest as it was. */
  read({ pack, offset }: Location, into: Buffer, skip = 0): Buffer {
    if (into.length === 0) return into;
    if (this.current?.pack !== pack) {
      this.close();
      this.current = { pack, descriptor: fs.openSync(path.join(this.folder, packName(pack)), 'r') };
    }
    fs.readSync(this.current.descriptor, into, 0, into.length, offset + skip);
    return into;
  }

  close(): void {
    if (this.current) fs.closeSync(this.current.descriptor);
    this.current = undefined;
  }
}

function requireSize(read: number, expected: number): void {
  if (read !== expected) throw new UserError('changed while it was being read. Run synth again.');
}

export function packName(pack: number): string {
  return `${pack}.pack`;
}

function newPack(): number {
  return randomInt(1, 2 ** 48);
}
