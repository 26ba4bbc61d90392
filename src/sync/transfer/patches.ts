import { setImmediate as breathe } from 'node:timers/promises';
import { baseName, Bytes, Entry } from '../entry';
import { Claim } from '../host/claim';
import { Placed } from '../host/manifest';
import { groupBy } from '../lists';
import { pathsOf } from '../shell';
import { BlockSearch, Match, SummedFile } from './block-search';
import { blockCount, blockSizeFor, BlockSums, hasBlockSums } from './block-sums';
import { Content, FileWindow, Wanted } from './content';
import { isAsRecorded, totalSize, WORTH_A_ROUND_TRIP } from './copies';
import { matchesInChunks } from './recorded-chunks';

/** The sums of old files this many times the size of the new ones weigh a hundredth of sending those. */
const OLD_BYTES_PER_NEW_BYTE = 4;
/** Keeps the search under 50 MB of memory. */
const MOST_BLOCKS = 1 << 20;
/** A file that has less than this share in common with the old ones is sent whole. */
const SMALLEST_SHARE = 1 / 16;

/** A stretch of a new file. Unless it is a match, it has to be sent. */
export type Piece = Match | Pick<Match, 'offset' | 'length'>;

/** A new file that the host pieces together from its old files, and from the bytes that they lack. */
export interface Patch {
  readonly entry: Wanted;
  /** They cover the file, in order. */
  readonly pieces: Piece[];
  /** How many bytes have to be sent. */
  readonly size: number;
}

export function isMatch(piece: Piece): piece is Match {
  return 'oldPath' in piece;
}

/** Asks the host for the block sums of likely old files, and looks for those blocks in the new files. */
export async function findPatches(
  claim: Claim,
  blockSums: BlockSums,
  content: Content,
  entries: Wanted[],
  removed: Entry[],
): Promise<Patch[]> {
  const files = entries.filter(hasBlockSums);
  // One round trip fetches the sums, and another the check of the result.
  if (totalSize(files) < 2 * WORTH_A_ROUND_TRIP) return [];
  const oldFiles = likelyOldFiles(claim, files, removed);
  if (oldFiles.size === 0) return [];

  const sumsByContent = await blockSums.fetch([...oldFiles.values()]);
  const summed = new Map<Bytes, SummedFile>();
  for (const { path, size, content } of oldFiles.values()) {
    const sums = sumsByContent.get(content);
    if (sums) summed.set(path, { path, size, sums });
  }
  const searches = new Map<number, BlockSearch>();
  for (const [blockSize, group] of groupBy(summed.values(), ({ size }) => blockSizeFor(size))) {
    searches.set(blockSize, new BlockSearch(blockSize, group));
  }

  const matchesOf = ({ path, size }: Wanted, window: FileWindow): Iterable<Match> => {
    const predecessor = summed.get(path);
    const chunks = oldFiles.get(path)?.chunks;
    if (chunks && !predecessor) return matchesInChunks(window, size, path, chunks);
    return searches.get(blockSizeFor(predecessor?.size ?? size))?.matchesIn(window, size, predecessor) ?? [];
  };
  const patches: Patch[] = [];
  for (const entry of files) {
    const patch = await patchFrom(entry, matchesOf(entry, new FileWindow(content, entry)));
    if (patch.size <= entry.size * (1 - SMALLEST_SHARE)) patches.push(patch);
  }
  return patches;
}

/** Fills `room` with the bytes that a patch has to send, from the `skip`th of them on. */
export function readUnmatched(content: Content, { entry, pieces }: Patch, room: Buffer, skip: number): void {
  let at = -skip;
  for (const piece of pieces) {
    if (isMatch(piece)) continue;
    const start = Math.max(at, 0);
    const end = Math.min(at + piece.length, room.length);
    if (start < end) content.readPart(entry, room.subarray(start, end), piece.offset + start - at);
    at += piece.length;
  }
}

/** By path: the files at the same paths, then those with names like a new one's, then those that leave. */
function likelyOldFiles(claim: Claim, files: Wanted[], removed: Entry[]): Map<Bytes, Placed> {
  const records = claim.manifest.entries;
  const replaced = new Set(pathsOf(files));
  const leaving = new Set(pathsOf(removed));
  const newNames = new Set(pathsOf(files.filter(({ path }) => !records.has(path))).map(withoutVersion));
  const likelihood = ({ path }: Entry) =>
    (replaced.has(path) ? 4 : 0) + (newNames.has(withoutVersion(path)) ? 2 : 0) + (leaving.has(path) ? 1 : 0);
  const ranked = [...records.values()]
    .filter(hasBlockSums)
    .map((record) => ({ record, rank: likelihood(record) }))
    .filter(({ record, rank }) => rank > 0 && isAsRecorded(claim, record))
    .sort((a, b) => b.rank - a.rank);

  const chosen = new Map<Bytes, Placed>();
  let bytesLeft = OLD_BYTES_PER_NEW_BYTE * totalSize(files);
  let blocksLeft = MOST_BLOCKS;
  for (const { record } of ranked) {
    if (blockCount(record.size) > blocksLeft) continue;
    if (record.size > bytesLeft && !replaced.has(record.path)) continue;
    chosen.set(record.path, record);
    bytesLeft -= record.size;
    blocksLeft -= blockCount(record.size);
  }
  return chosen;
}

/** The same for `app-1.2.jar` and `app-1.3.jar`, or for `main.3f9a.js` and `main.c07e.js`. */
function withoutVersion(path: Bytes): Bytes {
  return baseName(path).replace(/[^a-z].*?(\.[a-z]\w*)?$/is, '$1');
}

async function patchFrom(entry: Wanted, matches: Iterable<Match>): Promise<Patch> {
  const pieces: Piece[] = [];
  let end = 0;
  let size = entry.size;
  for (const match of matches) {
    const last = pieces.at(-1);
    if (match.offset > end) pieces.push({ offset: end, length: match.offset - end }, match);
    else if (last && continues(last, match))
      pieces.splice(-1, 1, { ...last, length: last.length + match.length });
    else pieces.push(match);
    end = match.offset + match.length;
    size -= match.length;
    await breathe();
  }
  if (end < entry.size) pieces.push({ offset: end, length: entry.size - end });
  await breathe();
  return { entry, pieces, size };
}

function continues(last: Piece, next: Match): boolean {
  return isMatch(last) && last.oldPath === next.oldPath && last.oldOffset + last.length === next.oldOffset;
}
