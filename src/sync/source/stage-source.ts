import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { Bytes, hashEntries, toBytes, toLocalPath } from '../entry';
import { groupBy } from '../lists';
import { listForPlan, textsForPlan } from './listing';
import { PackReader, PackWriter, Stored } from './packs';
import { permissionsBy, Rule } from './permissions';
import { readEntries, readStats, readSummary, StagedEntry, Summary, writeTree } from './staged-tree';
import { FileToStore, storeFiles } from './store-files';
import { kindOf, Scan, Stat, walk } from './walk';

export interface SourceOptions {
  readonly exclude: string[];
  readonly rules: Rule[];
  readonly showDiff: string[];
}

const NOT_STORED: Stored = { content: '', pack: '', offset: 0 };

/**
 * Brings the copy of `root` in `folder` up to date, reading only files whose metadata has changed.
 * A folder serves one set of options.
 */
export function stageSource(root: string, options: SourceOptions, folder: string, outdir: string): Summary {
  fs.mkdirSync(folder, { recursive: true });
  const startedAt = Date.now();
  const scan = walk(root, options.exclude, outdir);
  const last = readSummary(folder);
  if (last?.fingerprint === fingerprint(scan)) return last;

  const stored = storeChanges(root, scan, folder, last);
  const permissionsOf = permissionsBy(options.rules);
  const entries = scan.paths.map((path, index): StagedEntry => {
    const place = stored[index]!;
    if ('path' in place) return place;
    const sourceMode = statOf(scan.stats, index, Stat.mode);
    const kind = kindOf(sourceMode)!;
    const size = kind === 'file' ? statOf(scan.stats, index, Stat.size) : 0;
    const { mode, explicit, owner, group } = permissionsOf(path, kind, sourceMode);
    const { content, pack, offset } = place;
    return { path, kind, mode, size, content, pack, offset, explicit, owner, group };
  });

  distrustRecentChanges(scan.stats, startedAt);
  const packs = new PackReader(folder);
  const texts = textsForPlan(entries, options.showDiff, packs);
  packs.close();
  return writeTree(folder, entries, scan.stats, {
    contentHash: hashEntries(entries),
    fileCount: entries.filter(({ kind }) => kind !== 'folder').length,
    listing: listForPlan(entries),
    texts,
    fingerprint: fingerprint(scan),
    stem: randomBytes(6).toString('hex'),
  });
}

/** Gives the content and place of each scanned path, or its whole earlier entry if that still holds. */
function storeChanges(
  root: string,
  { paths, stats }: Scan,
  folder: string,
  last?: Summary,
): Array<Stored | StagedEntry> {
  const earlierEntries = last ? readEntries(folder, last) : [];
  const earlierStats = last ? readStats(folder, last) : stats;
  let earlierIndexes: Map<Bytes, number> | undefined;
  const indexOf = (path: Bytes) =>
    (earlierIndexes ??= new Map(earlierEntries.map((entry, index) => [entry.path, index]))).get(path) ?? -1;

  const prefix = toBytes(`${root}/`);
  const [toRead, readIndexes]: [FileToStore[], number[]] = [[], []];
  const stored = paths.map((path, index): Stored => {
    const kind = kindOf(statOf(stats, index, Stat.mode));

    const earlierIndex = earlierEntries[index]?.path === path ? index : indexOf(path);
    const earlier = earlierEntries[earlierIndex];
    if (earlier && sameStat(stats, index, earlierStats, earlierIndex)) return earlier;
    if (kind === 'folder') return NOT_STORED;
    if (kind === 'link') return { ...NOT_STORED, content: linkTarget(prefix + path) };
    const size = statOf(stats, index, Stat.size);
    readIndexes.push(index);
    const copy =
      earlier?.kind === 'file'
        ? { content: earlier.content, pack: earlier.pack, offset: earlier.offset }
        : undefined;
    toRead.push({ path, size, earlier: copy });
    return NOT_STORED;
  });
  storeFiles(prefix, toRead, folder).forEach((result, at) => (stored[readIndexes[at]!] = result));
  if (last) repack(folder, stored, stats, last.sizes);
  return stored;
}

/** Empties the packs that hold something no longer used, so that no removed secret stays in the stack. */
function repack(folder: string, stored: Stored[], stats: Float64Array, sizes: Summary['sizes']): void {
  const sizeOf = (index: number) => statOf(stats, index, Stat.size);
  const [reader, writer] = [new PackReader(folder), new PackWriter(folder)];
  for (const [pack, indexes] of groupBy(stored.keys(), (index) => stored[index]!.pack)) {
    const size = sizes[pack];
    if (size === undefined || size === indexes.reduce((sum, index) => sum + sizeOf(index), 0)) continue;
    const bytes = reader.read({ pack, offset: 0 }, Buffer.alloc(size));
    for (const index of indexes) {
      const { offset, content } = stored[index]!;
      stored[index] = writer.addBytes(bytes.subarray(offset, offset + sizeOf(index)), content);
    }
  }
  reader.close();
  writer.flush();
}

/** A second edit within one tick of the file system's clock would leave the same metadata. */
function distrustRecentChanges(stats: Float64Array, startedAt: number): void {
  for (let at = Stat.changed; at < stats.length; at += Stat.count) {
    const changedAt = stats[at]!;
    const tick = changedAt % 10 === 0 ? 2100 : 50;
    if (changedAt > startedAt - tick) stats[at] = -1;
  }
}

function linkTarget(link: Bytes): Bytes {
  const target = fs.readlinkSync(toLocalPath(link), 'latin1');
  return process.platform === 'win32' ? target.replaceAll('\\', '/') : target;
}

function fingerprint({ paths, stats }: Scan): string {
  return createHash('sha256').update(paths.join('\0'), 'latin1').update(stats).digest('hex');
}

function statOf(stats: Float64Array, index: number, field: number): number {
  return stats[index * Stat.count + field]!;
}

function sameStat(left: Float64Array, leftIndex: number, right: Float64Array, rightIndex: number): boolean {
  for (let field = 0; field < Stat.count; field++) {
    if (statOf(left, leftIndex, field) !== statOf(right, rightIndex, field)) return false;
  }
  return true;
}
