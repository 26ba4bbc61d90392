import { UserError } from '../common/errors';
import { stackFolders, stagedFiles } from '../common/stack-folders';
import { readRecord } from './disk';
import { checkVersion, DownloadJob, JOB_PREFIX, REQUEST_VERSION } from './request';

export interface StagedJob extends DownloadJob {
  readonly stackFolder: string;
}

/** The images of the named stacks of a synthesized app, or of all its stacks. */
export function findJobs(outdir: string, stackNames: string[]): StagedJob[] {
  return stackFolders(outdir, stackNames).flatMap((folder) =>
    jobsIn<DownloadJob>(folder, JOB_PREFIX, REQUEST_VERSION),
  );
}

/** The jobs of one kind in a stack, by the start of their files' names and their format. */
export function jobsIn<Job extends { version: number }>(
  stackFolder: string,
  prefix: string,
  version: number,
): Array<Job & { stackFolder: string }> {
  return stagedFiles(stackFolder, prefix).map((file) => {
    const job = readRecord<Job>(file);
    if (!job) throw new UserError(`${file} is damaged. Run synth again.`);
    checkVersion(job, version, file, 'Run synth again.');
    return { ...job, stackFolder };
  });
}
