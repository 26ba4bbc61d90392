import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { readRecord } from './disk';
import { checkVersion, DownloadJob, JOB_PREFIX, REQUEST_VERSION } from './request';

export interface StagedJob extends DownloadJob {
  readonly stackFolder: string;
}

/** The images of the named stacks of a synthesized app, or of all its stacks. */
export function findJobs(outdir: string, stackNames: string[]): StagedJob[] {
  const manifestFile = path.join(outdir, 'manifest.json');
  if (!fs.existsSync(manifestFile)) {
    throw new UserError(
      `${outdir} holds no synthesized app. Run synth first, or give its folder with --output.`,
    );
  }
  const stacks: Record<string, { workingDirectory: string }> = JSON.parse(
    fs.readFileSync(manifestFile, 'utf8'),
  ).stacks;
  return (stackNames.length > 0 ? stackNames : Object.keys(stacks)).flatMap((name) => {
    const stack = stacks[name];
    if (!stack)
      throw new UserError(`There is no stack "${name}". The app has: ${Object.keys(stacks).join(', ')}.`);
    return jobsIn(path.resolve(outdir, stack.workingDirectory));
  });
}

function jobsIn(stackFolder: string): StagedJob[] {
  const staging = path.join(stackFolder, 'groundwork');
  const names = fs.existsSync(staging) ? fs.readdirSync(staging) : [];
  return names
    .filter((name) => name.startsWith(JOB_PREFIX))
    .map((name) => {
      const file = path.join(staging, name);
      const job = readRecord<DownloadJob>(file);
      if (!job) throw new UserError(`${file} is damaged. Run synth again.`);
      checkVersion(job, REQUEST_VERSION, file, 'Run synth again.');
      return { ...job, stackFolder };
    });
}
