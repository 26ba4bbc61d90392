import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { listForPlan, textsForPlan } from './listing';
import { Rule } from './permissions';
import { readIndex, readSummary, Summary, writeTree } from './staged-tree';
import { hashOfText } from './tree-index';
import { FileListener, Scan, Stat, walk } from './walk';

export interface SourceOptions {
  readonly exclude: string[];
  readonly rules: Rule[];
  readonly showDiff: string[];
}

/**
 * Brings the copy of `root` in `folder` up to date, reading only files whose metadata has changed.
 * A folder serves one set of options.
 */
export function stageSource(root: string, options: SourceOptions, folder: string, outdir: string): Summary {
  fs.mkdirSync(folder, { recursive: true });
  const startedAt = Date.now();
  const scanSource = (onFile?: FileListener) => walk(root, options.exclude, outdir, onFile);
  const last = readSummary(folder);
  const scan = last && scanSource();
  if (scan && fingerprint(scan) === last.fingerprint) return last;

  const { repack, storeAll, storeChanges } = require('./store-changes') as typeof import('./store-changes');
  const source = { root, folder, rules: options.rules };
  const earlier = last && readIndex(folder, last);
  const index = scan && earlier ? storeChanges(source, scan, earlier) : storeAll(source, scanSource);
  const packSizes = repack(folder, index, last?.sizes ?? {});
  distrustRecentChanges(index.stats, startedAt);
  const text = index.text();
  const description = {
    contentHash: hashOfText(text),
    ...listForPlan(index, text),
    texts: textsForPlan(index, options.showDiff, folder),
    fingerprint: fingerprint(index),
    stem: randomBytes(6).toString('hex'),
  };
  return writeTree(folder, index, text, description, packSizes);
}

/** A second edit within one tick of the file system's clock would leave the same metadata. */
function distrustRecentChanges(stats: Float64Array, startedAt: number): void {
  for (let at = Stat.changed; at < stats.length; at += Stat.count) {
    const changedAt = stats[at]!;
    const tick = changedAt % 10 === 0 ? 2100 : 50;
    if (changedAt > startedAt - tick) stats[at] = -1;
  }
}

function fingerprint({ paths, stats }: Scan): string {
  return createHash('sha256').update(paths.join('\0'), 'latin1').update(stats).digest('hex');
}
