import * as fs from 'node:fs';
import * as path from 'node:path';
import { IndexDraft } from './index-draft';
import type { Rule } from './permissions';
import type { Restaging } from './restaging';
import { readIndex, readSummary, Summary } from './staged-tree';
import { walk } from './walk';

export interface SourceOptions {
  readonly exclude: string[];
  readonly rules: Rule[];
  readonly showDiff: string[];
}

/**
 * Brings the copy of `source` in `folder` up to date, reading only files whose metadata has changed.
 * A folder serves one set of options.
 */
export function stageSource(source: string, options: SourceOptions, folder: string, outdir: string): Summary {
  // The system looks up each name in the path again for each file.
  const root = (source + path.sep).startsWith(process.cwd() + path.sep)
    ? path.relative('', source) || '.'
    : source;
  fs.mkdirSync(folder, { recursive: true });
  const last = readSummary(folder);
  const draft = new IndexDraft(last && readIndex(folder, last));
  let begun: Restaging | undefined;
  const restaging = () =>
    (begun ??= new (require('./restaging') as typeof import('./restaging')).Restaging(root, folder, draft));
  try {
    walk(root, draft, {
      exclude: options.exclude,
      skippedFolder: outdir,
      onFile: (file, size, earlierRow) => restaging().addFile(file, size, earlierRow),
    });
    return draft.hasChanges ? restaging().finish(options, last?.sizes ?? {}) : last!;
  } finally {
    begun?.close();
  }
}
