import { crc32 } from 'node:zlib';
import { Bytes } from '../entry';
import { FileWindow } from './content';

/** A file on the host, with the CRC-32 of each block. The last block may be short. */
export interface SummedFile {
  readonly path: Bytes;
  readonly size: number;
  readonly sums: Int32Array;
}

/** A stretch of a new file that the host can copy from one of its old files. */
export interface Match {
  readonly offset: number;
  readonly length: number;
  readonly oldPath: Bytes;
  readonly oldOffset: number;
  /** Where it is made of whole blocks of the old file, which one program can copy. */
  readonly blockSize?: number;
}

/** Each match costs the host two programs, and the link carries about this much while they start. */
const SHORTEST_MATCH = 8 << 10;
/** Lets the caller attend to the connection now and then. */
const LONGEST_MATCH = 1 << 30;
/** The further the last match lies behind, the more is skipped: at most this share of the distance. */
const SKIPPED_SHARE = 1 / 8;
const MOST_SKIPPED_BLOCKS = 64;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => crc32(Buffer.of(byte)) ^ crc32(Buffer.of(0)));

/** A block of an old file, and the offset at which the new file would hold it. */
interface Anchor {
  readonly file: SummedFile;
  readonly block: number;
  readonly offset: number;
}

/**
 * Finds the blocks of old files at any offset of a new file, with a rolling checksum as rsync does.
 * A match starts from two neighbouring blocks, since 32 bits alone would often agree by chance.
 */
export class BlockSearch {
  /** For each block of all files, laid end to end: its sum, and the number of its file. */
  private readonly sums: Int32Array;
  private readonly fileNumbers: Uint32Array;
  private readonly firstBlocks: number[] = [];
  /** An open-addressed table of pairs of blocks. A slot holds the position of the second, or else zero. */
  private readonly slots: Uint32Array;
  /** What to take out of a rolling sum for the byte that leaves its block. */
  private readonly leaving: Int32Array;

  constructor(
    private readonly blockSize: number,
    private readonly files: SummedFile[],
  ) {
    const total = files.reduce((count, { sums }) => count + sums.length, 0);
    this.sums = new Int32Array(total);
    this.fileNumbers = new Uint32Array(total);
    this.slots = new Uint32Array(2 ** Math.ceil(Math.log2(Math.max(1 << 16, 4 * total))));
    this.leaving = leavingTable(blockSize);
    let first = 0;
    for (const [number, { sums }] of files.entries()) {
      this.firstBlocks.push(first);
      this.sums.set(sums, first);
      this.fileNumbers.fill(number, first, first + sums.length);
      for (let block = 1; block < sums.length; block++) {
        // Equal neighbours are padding, which says nothing of where in the file we are.
        if (sums[block - 1] === sums[block]) continue;
        this.slots[this.slotOf(sums[block - 1]!, sums[block]!)] ||= first + block;
      }
      first += sums.length;
    }
  }

  /** In order, and without overlaps. `predecessor` is the old file at the same path. */
  *matchesIn(window: FileWindow, size: number, predecessor?: SummedFile): Generator<Match> {
    const { blockSize } = this;
    let matchedUpTo = 0;
    let lastFile = predecessor;
    // Padding has no pairs to find, so we also try whether the files start alike, and end alike.
    const start = predecessor && this.extend(window, { file: predecessor, block: 0, offset: 0 }, 0);
    if (start && start.length >= SHORTEST_MATCH) {
      yield start;
      matchedUpTo = start.length;
    }

    for (let at = matchedUpTo; at + 2 * blockSize <= size;) {
      const anchor = this.findPair(window, at);
      const match = anchor && this.extend(window, anchor, matchedUpTo);
      if (match && match.length >= SHORTEST_MATCH) {
        yield match;
        lastFile = anchor.file;
        matchedUpTo = match.offset + match.length;
        at = matchedUpTo;
      } else {
        const skipped = Math.floor(((at - matchedUpTo) * SKIPPED_SHARE) / blockSize);
        at += (1 + Math.min(skipped, MOST_SKIPPED_BLOCKS)) * blockSize;
      }
    }

    if (!lastFile) return;
    const block = lastFile.sums.length - 1;
    const offset = size - lastFile.size + block * blockSize;
    if (offset < matchedUpTo) return;
    const ending = this.extend(window, { file: lastFile, block, offset }, matchedUpTo);
    if (ending.length >= SHORTEST_MATCH) yield ending;
  }

  /** Tries one block's worth of offsets, and so every way in which old blocks can lie in this stretch. */
  private findPair(window: FileWindow, start: number): Anchor | undefined {
    const { blockSize, leaving, slots } = this;
    const data = window.at(start, 3 * blockSize - 1);
    let first = crc32(data.subarray(0, blockSize)) | 0;
    let second = crc32(data.subarray(blockSize, 2 * blockSize)) | 0;
    for (let at = 0; ; at++) {
      const position = slots[this.slotOf(first, second)]!;
      if (position !== 0) {
        const number = this.fileNumbers[position]!;
        const block = position - 1 - this.firstBlocks[number]!;
        return { file: this.files[number]!, block, offset: start + at };
      }
      if (at + 2 * blockSize >= data.length) return undefined;
      const between = data[at + blockSize]!;
      first = advance(first, between) ^ leaving[data[at]!]!;
      second = advance(second, data[at + 2 * blockSize]!) ^ leaving[between]!;
    }
  }

  /** The slot that holds this pair, or the empty one in which it belongs. */
  private slotOf(first: number, second: number): number {
    const { slots, sums } = this;
    const mask = slots.length - 1;
    for (let slot = (first + Math.imul(second, 31)) & mask; ; slot = (slot + 1) & mask) {
      const position = slots[slot]!;
      if (position === 0 || (sums[position] === second && sums[position - 1] === first)) return slot;
    }
  }

  /** Follows the old file in both directions for as long as it agrees, but not to before `earliest`. */
  private extend(window: FileWindow, { file, block, offset }: Anchor, earliest: number): Match {
    const { blockSize } = this;
    const shift = offset - block * blockSize;
    const agreesAt = (oldOffset: number) => {
      const length = Math.min(blockSize, file.size - oldOffset);
      const bytes = window.at(oldOffset + shift, length);
      return bytes.length === length && (crc32(bytes) | 0) === file.sums[oldOffset / blockSize];
    };
    let start = block * blockSize;
    let end = start;
    while (start > 0 && start - blockSize + shift >= earliest && agreesAt(start - blockSize)) {
      start -= blockSize;
    }
    while (end < file.size && end - start < LONGEST_MATCH && agreesAt(end)) {
      end = Math.min(end + blockSize, file.size);
    }
    return { offset: start + shift, length: end - start, oldPath: file.path, oldOffset: start, blockSize };
  }
}

/** One step of CRC-32. */
function advance(sum: number, byte: number): number {
  return CRC_TABLE[(sum ^ byte) & 0xff]! ^ (sum >>> 8);
}

/** CRC-32 is linear, so what a leading byte adds to a sum can be measured on a block of zeros. */
function leavingTable(blockSize: number): Int32Array {
  const block = Buffer.alloc(blockSize);
  const ofZeros = crc32(block);
  return Int32Array.from({ length: 256 }, (_, byte) => {
    block[0] = byte;
    return advance(crc32(block), 0) ^ ofZeros;
  });
}
