import { createHash } from 'node:crypto';
import { UserError } from '../../common/errors';
import { digest, displayName } from '../entry';
import { Chunk, Placed } from '../host/manifest';
import { PACK_SIZE, PackReader } from '../source/packs';
import { StagedEntry } from '../source/tree-index';
import { firstChunk, LONGEST_CHUNK } from './chunks';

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

  constructor(folder: string) {
    this.packs = new PackReader(folder);
  }

  readInto(entry: Wanted, room: Buffer): void {
    if (entry.bytes) entry.bytes.copy(room);
    else if (digest(this.packs.read(entry, room)) !== entry.content) throw damaged(entry);
  }

  /** The bytes are valid until the next chunk is taken. The last step throws if the file was wrong. */
  *chunksOf(entry: Wanted): Generator<{ chunk: Chunk; offset: number; bytes: Buffer }> {
    const [sum, window] = [createHash('sha256'), Buffer.allocUnsafeSlow(LONGEST_CHUNK)];
    for (let offset = 0; offset < entry.size;) {
      const ahead = this.packs.read(
        entry,
        window.subarray(0, Math.min(window.length, entry.size - offset)),
        offset,
      );
      const chunk = firstChunk(ahead);
      const bytes = ahead.subarray(0, chunk[1]);
      sum.update(bytes);
      yield { chunk, offset, bytes };
      offset += bytes.length;
    }
    if (sum.digest('base64') !== entry.content) throw damaged(entry);
  }
}

function damaged({ path }: Wanted): UserError {
  return new UserError(
    `The staged copy of ${displayName(path)} is damaged. Delete the stack's "groundwork" folder and run synth again.`,
  );
}
