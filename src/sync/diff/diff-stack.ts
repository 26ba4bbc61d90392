import { inParallel } from '../../common/in-parallel';
import { EngineOptions } from '../../common/terraform-values';
import { hide } from '../log';
import { diffHost } from './diff-host';
import { EarlyLogins } from './early-logins';
import { HostDiff } from './host-diff';
import { evaluateJobs, readSyncRecords, unevaluatedJob } from './jobs';
import { ContentOptions } from './text-diffs';

/** As many as Terraform syncs at once. */
const HOSTS_AT_ONCE = 10;

/** What each sync of a synthesized stack would do. It makes the stack's folder the working folder. */
export async function diffStack(
  folder: string,
  engine: EngineOptions,
  options: ContentOptions,
): Promise<HostDiff[]> {
  // A job's paths start where Terraform runs.
  process.chdir(folder);
  const records = readSyncRecords(folder);
  const logins = new EarlyLogins();
  try {
    await logins.start(records.slice(0, HOSTS_AT_ONCE).map((record) => unevaluatedJob(folder, record)));
    const jobs = evaluateJobs(folder, records, engine);
    // One construct's secret may turn up in the files of another.
    hide(jobs.flatMap(({ job }) => job?.hidden ?? []));
    return await inParallel(jobs, HOSTS_AT_ONCE, (job) => diffHost(job, logins, options));
  } finally {
    logins.close();
  }
}
