import { UserError } from '../common/errors';
import { stackFolders, stagedFiles } from '../common/stack-folders';
import { readRecord } from './disk';
import { checkVersion, DownloadJob, JOB_PREFIX, REQUEST_VERSION } from './request';

export interface StagedJob extends DownloadJob {
  readonly stackFolder: string;
}

/** The images of the named stacks of a synthesized app, or of all its stacks. */
export function findJobs(outdir: string, stackNames: string[]): StagedJob[] {
  return stackFolders(outdir, stackNames).flatMap(jobsIn);
}

function jobsIn(stackFolder: string): StagedJob[] {
  return stagedFiles(stackFolder, JOB_PREFIX).map((file) => {
    const job = readRecord<DownloadJob>(file);
    if (!job) throw new UserError(`${file} is damaged. Run synth again.`);
    checkVersion(job, REQUEST_VERSION, file, 'Run synth again.');
    return { ...job, stackFolder };
  });
}
