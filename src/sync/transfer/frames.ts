import { Bytes, Entry } from '../entry';
import { quote } from '../shell';
import { END_OF_ARCHIVE, memberSize, writeMember } from './tar';

const FRAME_SIZE = 4 << 20;
/** Frames start this small and double, so that the host has work soon and the link's speed shows early. */
const FIRST_FRAME_SIZE = 256 << 10;
/** An archive may go over the frame size by the headers of one file. */
const BUFFER_SIZE = FRAME_SIZE + (64 << 10);

/** A part of an upload that any stream can carry, in any order. */
export interface Frame {
  /** The folder or file that it goes into, as a word for the shell. */
  readonly into: string;
  readonly command: Bytes;
  readonly data: Buffer;
  /** How many bytes of files it holds. */
  readonly size: number;
}

/** Files and links for one folder on the host. */
export interface Batch<T extends Entry> {
  /** A word for the shell. Absolute, because only the first stream has a working folder. */
  readonly folder: string;
  readonly entries: T[];
  /** Fills `room` with a file's bytes from `offset` on. */
  read(entry: T, room: Buffer, offset: number): void;
}

/** A large file arrives in ranges, which leave it without its mode and date. Its folder must exist. */
export function isLarge({ size }: Entry): boolean {
  return size > FRAME_SIZE;
}

/** Cuts files into frames: small ones into archives, and large ones into ranges. */
export class Framer {
  private limit = FIRST_FRAME_SIZE;
  private readonly spareMemory: ArrayBufferLike[] = [];

  constructor(private readonly fileTime: number) {}

  *frames<T extends Entry>(batch: Batch<T>, command = 'receive_archive'): Generator<Frame> {
    let members: T[] = [];
    let length = 0;
    for (const entry of batch.entries) {
      if (isLarge(entry)) {
        yield* this.ranges(batch, entry);
        continue;
      }
      if (members.length > 0 && length + memberSize(entry) > this.limit) {
        yield { command, ...this.archive(batch, members, length) };
        members = [];
        length = 0;
      }
      members.push(entry);
      length += memberSize(entry);
    }
    if (members.length > 0) yield { command, ...this.archive(batch, members, length) };
  }

  /** Takes back a frame that has been sent. Fresh memory costs more than the reading that fills it. */
  recycle({ data }: Frame): void {
    this.spareMemory.push(data.buffer);
  }

  private archive<T extends Entry>(batch: Batch<T>, members: T[], length: number) {
    const data = this.nextBuffer(length + END_OF_ARCHIVE).fill(0);
    let at = 0;
    let size = 0;
    for (const entry of members) {
      const room = writeMember(data, at, entry, this.fileTime);
      if (entry.kind === 'file') batch.read(entry, room, 0);
      at += memberSize(entry);
      size += entry.size;
    }
    return { into: batch.folder, data, size };
  }

  private *ranges<T extends Entry>(batch: Batch<T>, entry: T): Generator<Frame> {
    for (let offset = 0; offset < entry.size;) {
      const data = this.nextBuffer(Math.min(this.limit, entry.size - offset));
      batch.read(entry, data, offset);
      const into = `${batch.folder}/${quote(entry.path)}`;
      yield { into, command: `receive_range ${offset}`, data, size: data.length };
      offset += data.length;
    }
  }

  private nextBuffer(length: number): Buffer {
    this.limit = Math.min(FRAME_SIZE, 2 * this.limit);
    const spare = this.spareMemory.pop();
    return (spare ? Buffer.from(spare) : Buffer.allocUnsafeSlow(BUFFER_SIZE)).subarray(0, length);
  }
}
