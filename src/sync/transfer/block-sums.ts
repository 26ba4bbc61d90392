import { setImmediate as breathe } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { Bytes, Entry } from '../entry';
import { Claim } from '../host/claim';
import { Placed } from '../host/manifest';
import { linesOf } from '../lists';
import { Content, Wanted } from './content';

// The host cannot checksum parts of a file without starting a program for each. So whenever we place a
// file, we leave the CRC-32 of each of its blocks in the claim's file `blocks`. A line there holds the
// file's SHA-256 and the sums, both in base64. It describes content and no path, so it is never out of date.

/** Piecing a smaller file together takes the host longer than the link needs to carry it. */
const SMALLEST_FILE = 32 << 10;
const BYTES_PER_SUM = 4;
const HASH_LENGTH = 44;
const TOLERATED_WASTE = 1 << 20;

export function hasBlockSums({ kind, size }: Entry): boolean {
  return kind === 'file' && size >= SMALLEST_FILE;
}

/** Hosts hold sums that were cut by this rule. Few sizes, since only blocks of one size can be compared. */
export function blockSizeFor(fileSize: number): number {
  if (fileSize <= 64 << 20) return 2 << 10;
  return fileSize <= 1 << 30 ? 16 << 10 : 128 << 10;
}

export function blockCount(fileSize: number): number {
  return Math.ceil(fileSize / blockSizeFor(fileSize));
}

/** The block sums on one host, and those that a sync adds to them. */
export class BlockSums {
  private readonly added = new Map<Bytes, Buffer>();
  private readonly stored = new Set<Bytes>();

  constructor(private readonly claim: Claim) {}

  /** Resolves to the sums that the host has of these files, by their content. */
  async fetch(files: Entry[]): Promise<Map<Bytes, Int32Array>> {
    const { session } = this.claim;
    const sizes = new Map(files.map(({ content, size }) => [content, size]));
    session.put('$work/contents', Buffer.from(`${[...sizes.keys()].join('\n')}\n`));
    const found = new Map<Bytes, Int32Array>();
    for (const line of linesOf(await session.askBytes('print_block_sums'))) {
      const content = line.toString('latin1', 0, HASH_LENGTH);
      const bytes = Buffer.from(line.toString('latin1', HASH_LENGTH + 1), 'base64');
      const count = blockCount(sizes.get(content) ?? 0);
      // A full disk or a cut connection can tear a line.
      if (bytes.length !== count * BYTES_PER_SUM) continue;
      found.set(
        content,
        new Int32Array(count).map((_, block) => bytes.readInt32LE(block * BYTES_PER_SUM)),
      );
    }
    return found;
  }

  /** Sums up a part of a file. It starts at the start of a block, and ends at the end of one. */
  add(entry: Entry, part: Buffer, offset: number): void {
    if (!hasBlockSums(entry)) return;
    const blockSize = blockSizeFor(entry.size);
    const sums = this.added.get(entry.content) ?? Buffer.alloc(blockCount(entry.size) * BYTES_PER_SUM);
    this.added.set(entry.content, sums);
    for (let at = 0; at < part.length; at += blockSize) {
      const sum = crc32(part.subarray(at, at + blockSize));
      sums.writeUInt32LE(sum, ((offset + at) / blockSize) * BYTES_PER_SUM);
    }
  }

  /** Sums up those of the files that are new to the host, and that the upload has not read from start to end. */
  async addMissing(entries: Wanted[], content: Content): Promise<void> {
    const files = entries.filter(hasBlockSums);
    if (files.length === 0) return;
    const summed = new Set(this.stored);
    // A record with chunks comes from version 0.1.0, which left no sums.
    for (const record of this.recordedFiles) if (!record.chunks) summed.add(record.content);
    for (const entry of files) {
      if (summed.has(entry.content) || this.added.has(entry.content)) continue;
      let offset = 0;
      for (const window of content.windowsOf(entry)) {
        this.add(entry, window, offset);
        offset += window.length;
        await breathe();
      }
    }
  }

  /** Hands the added sums to the host, which first drops old ones if they take up most of its file. */
  store(): void {
    if (this.added.size === 0) return;
    const { session } = this.claim;
    const needed = this.recordedFiles.reduce((sum, record) => sum + lineLength(record), 0);
    // Later, this would drop the sums that we have just stored, which the manifest does not name yet.
    if (this.stored.size === 0) session.run(`prune_block_sums ${Math.ceil(2 * needed) + TOLERATED_WASTE}`);
    const lines = [...this.added].map(([content, sums]) => `${content} ${sums.toString('base64')}\n`);
    // The first newline ends a line that was torn.
    session.put('$claim/blocks', Buffer.from(`\n${lines.join('')}`), '>>');
    for (const content of this.added.keys()) this.stored.add(content);
    this.added.clear();
  }

  private get recordedFiles(): Placed[] {
    return [...this.claim.manifest.entries.values()].filter(hasBlockSums);
  }
}

function lineLength({ size }: Entry): number {
  return HASH_LENGTH + (blockCount(size) * BYTES_PER_SUM * 4) / 3;
}
