import { createHash } from 'node:crypto';
import { digest, displayName } from '../entry';
import { Chunk, Placed } from '../host/manifest';
import { PACK_SIZE, PackReader } from '../source/packs';
import { damagedCopy } from '../source/staged-tree';
import { StagedEntry } from '../source/tree-index';
import { firstChunk, LONGEST_CHUNK } from './chunks';

const WINDOW_SIZE = 4 * LONGEST_CHUNK;

/** An entry that the host should have, and where its bytes are. */
export interface Wanted extends StagedEntry, Placed {
  mode: number;
  readonly explicit: boolean;
  /** A generated file's, in place of a pack. */
  readonly bytes?: Buffer;
}

/** A large file travels in pieces, so that only the changed ones need to. */
export function isLarge({ size, bytes }: Wanted): boolean {
  return size > PACK_SIZE && !bytes;
}

/** Reads staged files, and checks that they are the ones that were planned. */
export class Content {
  private readonly packs: PackReader;
  private window?: Buffer;

  constructor(folder: string) {
    this.packs = new PackReader(folder);
  }

  readInto(entry: Wanted, room: Buffer): void {
    if (entry.bytes) entry.bytes.copy(room);
    else if (digest(this.packs.read(entry, room)) !== entry.content)
      throw damagedCopy(displayName(entry.path));
  }

  /** The bytes are valid until the next chunk of any file is taken. The last step throws if the file was wrong. */
  *chunksOf(entry: Wanted): Generator<{ chunk: Chunk; offset: number; bytes: Buffer }> {
    const [sum, window] = [createHash('sha256'), (this.window ??= Buffer.allocUnsafeSlow(WINDOW_SIZE))];
    let ahead = window.subarray(0, 0);
    for (let offset = 0; offset < entry.size;) {
      if (ahead.length < LONGEST_CHUNK) {
        const kept = ahead.copy(window);
        ahead = window.subarray(0, Math.min(window.length, entry.size - offset));
        this.packs.read(entry, ahead.subarray(kept), offset + kept);
      }
      const chunk = firstChunk(ahead.subarray(0, LONGEST_CHUNK));
      const bytes = ahead.subarray(0, chunk[1]);
      sum.update(bytes);
      yield { chunk, offset, bytes };
      offset += bytes.length;
      ahead = ahead.subarray(bytes.length);
    }
    if (sum.digest('base64') !== entry.content) throw damagedCopy(displayName(entry.path));
  }
}
