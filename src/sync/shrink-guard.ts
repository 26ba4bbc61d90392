import { UserError } from '../common/errors';
import { Entry } from './entry';
import { SyncJob } from './job';
import { count } from './log';

const FEWEST_GUARDED_FILES = 100;
const SMALLEST_SHARE = 0.1;

/**
 * Stops a sync from a source that was not built, such as a fresh clone. It compares numbers of files and
 * not their names, so that a build may rename all its assets.
 */
export function refuseToShrink(job: SyncJob, filesBefore: number, filesAfter: number): void {
  if (job.allowShrink || filesBefore < FEWEST_GUARDED_FILES) return;
  if (filesAfter >= filesBefore * SMALLEST_SHARE) return;
  throw new UserError(
    `${job.label} would shrink ${job.destination} from ${filesBefore} files to ${count(filesAfter, 'file')}, ` +
      'so nothing was changed. If the source is built, build it and synth again. ' +
      'If the files should go, set allowShrink for this one apply.',
  );
}

/** Links count as files. */
export function countFiles(entries: Iterable<Entry>): number {
  let files = 0;
  for (const { kind } of entries) if (kind !== 'folder') files++;
  return files;
}
