import { Bytes, Entry, quickHash } from '../entry';
import { sameContent } from '../host/changes';
import { Claim } from '../host/claim';
import { Stage } from '../host/stage';
import { Wanted } from './content';

/** About what a slow link carries during one round trip. Saving less is not worth waiting for an answer. */
export const WORTH_A_ROUND_TRIP = 128 << 10;
/** Naming and checking a copy costs about as much as sending this many bytes. */
const SMALLEST_COPY = 512;

/** A file on the host outside the live tree, and what it held when it was placed. */
export interface KeptFile {
  /** Absolute. */
  readonly path: Bytes;
  readonly content: Bytes;
}

/** A new file whose content is on the host already, or arrives under another name. */
export interface Copy {
  readonly entry: Wanted;
  /** Absolute, or relative to the session's working folder. */
  readonly original: Bytes;
}

export function findCopies(
  claim: Claim,
  stage: Stage,
  entries: Wanted[],
  kept?: () => Iterable<KeptFile>,
): Copy[] {
  const files = entries.filter(({ kind, size }) => kind === 'file' && size >= SMALLEST_COPY);
  if (totalSize(files) < WORTH_A_ROUND_TRIP) return [];

  const tally = new Tally(files);
  // Live files come last, and so win: the survey has vouched for them.
  const originals = new Map<Bytes, Bytes>();
  for (const { path, content } of kept?.() ?? []) if (tally.atMost(content) > 0) originals.set(content, path);
  for (const record of claim.manifest.entries.values()) {
    if (tally.atMost(record.content) > 0 && isAsRecorded(claim, record)) {
      originals.set(record.content, `./${record.path}`);
    }
  }

  const copies: Copy[] = [];
  for (const entry of files) {
    const original = originals.get(entry.content);
    if (original) copies.push({ entry, original });
    else if (tally.atMost(entry.content) > 1) originals.set(entry.content, `${stage.tree}/${entry.path}`);
  }
  return totalSize(copies.map(({ entry }) => entry)) < WORTH_A_ROUND_TRIP ? [] : copies;
}

/** Counts files by their content, now and then too high. A map of 200,000 contents would take ten times the memory. */
class Tally {
  private readonly counts: Uint8ClampedArray;

  constructor(files: Entry[]) {
    this.counts = new Uint8ClampedArray(8 * files.length);
    for (const { content } of files) this.counts[this.slotOf(content)]!++;
  }

  atMost(content: Bytes): number {
    return this.counts[this.slotOf(content)]!;
  }

  private slotOf(content: Bytes): number {
    return quickHash(content) % this.counts.length;
  }
}

export function isAsRecorded({ view }: Claim, record: Entry): boolean {
  const found = view.at(record.path);
  return record.kind === 'file' && found !== undefined && sameContent(record, found);
}

export function totalSize(entries: ReadonlyArray<{ size: number }>): number {
  return entries.reduce((sum, { size }) => sum + size, 0);
}
