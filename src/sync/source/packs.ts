import { randomInt } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';

/**
 * A snapshot's files lie end to end in packs of up to this size, and a larger file has a pack to itself.
 * Packs are much faster to write than copies, and survive archives that lose modes, links or names.
 */
export const PACK_SIZE = 4 << 20;

export interface Location {
  /** Zero where there are no bytes. */
  pack: number;
  offset: number;
}

type Stored = Location & { readonly size: number };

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

/** Gives each file a location in a new pack. Returns the packs, each with its files in order. */
export function layOut<T extends Stored>(files: T[]): Array<{ pack: number; files: T[] }> {
  const packs: Array<{ pack: number; files: T[] }> = [];
  let end = Infinity;
  for (const file of files) {
    if (end + file.size > PACK_SIZE) {
      packs.push({ pack: randomInt(1, 2 ** 48), files: [] });
      end = 0;
    }
    const last = packs.at(-1)!;
    last.files.push(file);
    file.pack = file.size === 0 ? 0 : last.pack;
    file.offset = end;
    end += file.size;
  }
  return packs;
}

/**
 * Moves files out of the packs that also hold something no longer used, so that no removed secret stays in
 * the stack folder. `sizes` has the packs by their names.
 */
export function repack(folder: string, entries: Stored[], sizes: Record<string, number>): void {
  const wasteful = new Set<number>();
  for (const [pack, used] of bytesInUse(entries)) if (used < (sizes[packName(pack)] ?? 0)) wasteful.add(pack);
  const moving = entries.filter(({ pack }) => wasteful.has(pack));
  const before = new Map(moving.map((entry) => [entry, { pack: entry.pack, offset: entry.offset }]));

  const reader = new PackReader(folder);
  const buffer = Buffer.allocUnsafeSlow(PACK_SIZE);
  for (const { pack, files } of layOut(moving)) {
    let end = 0;
    for (const file of files)
      end += reader.read(before.get(file)!, buffer.subarray(end, end + file.size)).length;
    fs.writeFileSync(path.join(folder, packName(pack)), buffer.subarray(0, end), { mode: 0o600, flag: 'wx' });
  }
  reader.close();
}

export function bytesInUse(entries: Stored[]): Map<number, number> {
  const used = new Map<number, number>();
  for (const { pack, size } of entries) if (pack) used.set(pack, (used.get(pack) ?? 0) + size);
  return used;
}

export function packName(pack: number): string {
  return `${pack}.pack`;
}
