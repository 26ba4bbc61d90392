import { ancestorsOf, Bytes, displayName, Entry, toBytes } from '../entry';
import { Chunk } from '../host/manifest';
import { setPermissions, Stage } from '../host/stage';
import { forPaths, inAnyOrder, pathsOf, quote } from '../shell';
import { Session } from '../transport/session';
import { LONGEST_CHUNK } from './chunks';
import { Content, isLarge, Wanted } from './content';
import { END_OF_ARCHIVE, memberSize, writeMember } from './tar';

const FRAME_SIZE = 4 << 20;
/** Archives start this small and double, so that the host has work soon. */
const FIRST_ARCHIVE_SIZE = 512 << 10;
/** A frame may go over its size by one chunk, or by the headers of one file. */
const BUFFER_SIZE = FRAME_SIZE + LONGEST_CHUNK;

/** A part of an upload that any stream can carry, in any order. */
export interface Frame {
  readonly command: Bytes;
  readonly data: Buffer;
  /** How many bytes of files it holds. */
  readonly size: number;
}

/** Cuts files into frames: small ones in archives, large ones in ranges that the host does not have. */
export class Framer {
  /** The bytes that the host takes from its old files. */
  reused = 0;
  private copies = '';
  /** The large files, by their numbers in the stage. */
  private readonly large = new Map<number, Wanted>();
  private readonly spareMemory: ArrayBufferLike[] = [];

  constructor(
    private readonly content: Content,
    private readonly stage: Stage,
    /** Absolute, because only the first stream works in the destination. */
    private readonly stagePath: Bytes,
    private readonly chunksOnHost: (path: Bytes) => Chunk[],
  ) {}

  *frames(entries: Wanted[]): Generator<Frame> {
    let [batch, length, limit]: [Wanted[], number, number] = [[], 0, FIRST_ARCHIVE_SIZE];
    for (const [number, entry] of entries.entries()) {
      if (isLarge(entry)) {
        yield* this.ranges(entry, number);
        continue;
      }
      if (batch.length > 0 && length + memberSize(entry) > limit) {
        yield this.archive(batch, length);
        [batch, length, limit] = [[], 0, Math.min(FRAME_SIZE, 2 * limit)];
      }
      batch.push(entry);
      length += memberSize(entry);
    }
    if (batch.length > 0) yield this.archive(batch, length);
  }

  /** Queues what the host must do once `frames` is exhausted and all of them have arrived. */
  assemble(session: Session): void {
    const { stage } = this;
    const folder = `./${stage.name}/large`;
    const [files, checks, moves]: [Entry[], Bytes[], Bytes[]] = [[], [], []];
    for (const [number, entry] of this.large) {
      const { path, kind, mode, size, content } = entry;
      const sum = Buffer.from(content, 'base64').toString('hex');
      // Owners and set-id bits follow when the stage is completed.
      files.push({ path: `${number}`, kind, mode: mode & 0o777, size, content });
      checks.push(`require_hash ${folder}/${number} ${sum} ${quote(toBytes(displayName(path)))}\n`);
      moves.push(`mv ${folder}/${number} ${stage.path(entry)}\n`);
    }
    const totalSize = files.reduce((sum, { size }) => sum + size, 0);
    stage.addFolders([...ancestorsOf(pathsOf([...this.large.values()]))]);
    session.run(
      [
        this.copies,
        inAnyOrder(checks, totalSize),
        forPaths(stage.touch, pathsOf(files), folder),
        setPermissions(files, folder),
        ...moves,
      ].join(''),
    );
  }

  /** Takes back a frame that has been sent. Fresh memory costs more than the reading that fills it. */
  recycle({ data }: Frame): void {
    this.spareMemory.push(data.buffer);
  }

  private newBuffer(size = BUFFER_SIZE): Buffer {
    // A generated file travels whole, however large it is.
    if (size > BUFFER_SIZE) return Buffer.allocUnsafeSlow(size);
    const spare = this.spareMemory.pop();
    return spare ? Buffer.from(spare) : Buffer.allocUnsafeSlow(BUFFER_SIZE);
  }

  private archive(entries: Wanted[], length: number): Frame {
    const data = this.newBuffer(length + END_OF_ARCHIVE)
      .subarray(0, length + END_OF_ARCHIVE)
      .fill(0);
    let [at, size] = [0, 0];
    for (const entry of entries) {
      const room = writeMember(data, at, entry, this.stage.fileTime);
      if (entry.kind === 'file') this.content.readInto(entry, room);
      at += memberSize(entry);
      size += entry.size;
    }
    return { command: `receive_archive ${quote(this.stagePath)}`, data, size };
  }

  private *ranges(entry: Wanted, number: number): Generator<Frame> {
    const onHost = offsetsByHash(this.chunksOnHost(entry.path));
    const copies: Array<{ from: number; to: number; length: number }> = [];
    let [data, start, length]: [Buffer, number, number] = [Buffer.alloc(0), 0, 0];
    const takeFrame = (): Frame => {
      const command = `receive_range ${quote(this.stagePath)} ${number} ${start}`;
      const frame = { command, data: data.subarray(0, length), size: length };
      length = 0;
      return frame;
    };

    entry.chunks = [];
    for (const { chunk, offset, bytes } of this.content.chunksOf(entry)) {
      entry.chunks.push(chunk);
      const [from, last] = [onHost.get(chunk[0]), copies.at(-1)];
      if (from === undefined) {
        if (length === 0) [data, start] = [this.newBuffer(), offset];
        length += bytes.copy(data, length);
      } else if (last && last.from + last.length === from && last.to + last.length === offset) {
        last.length += bytes.length;
      } else {
        copies.push({ from, to: offset, length: bytes.length });
      }
      if (from !== undefined) this.reused += bytes.length;
      if (length >= FRAME_SIZE || (length > 0 && from !== undefined)) yield takeFrame();
    }
    if (length > 0) yield takeFrame();

    this.large.set(number, entry);
    const [old, built] = [quote(`./${entry.path}`), `./${this.stage.name}/large/${number}`];
    for (const { from, to, length } of copies)
      this.copies += `copy_range ${old} ${from} ${length} ${built} ${to}\n`;
  }
}

function offsetsByHash(chunks: Chunk[]): Map<string, number> {
  let end = 0;
  return new Map(chunks.map(([hash, length]) => [hash, (end += length) - length]));
}
