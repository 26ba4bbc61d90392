import { Command, InvalidArgumentError } from 'commander';
import { inParallel } from '../../common/in-parallel';
import { stackFolders } from '../../common/stack-folders';
import { diffHost } from '../../sync/diff/diff-host';
import { formatHostDiff } from '../../sync/diff/format';
import { HostDiff } from '../../sync/diff/host-diff';
import { jobsOfStack } from '../../sync/diff/jobs';
import { ContentOptions } from '../../sync/diff/text-diffs';
import { hide, logToErrorOutput } from '../../sync/log';
import { EngineFlags, engineOptionsOf, withEngineFlags } from '../engine-flags';
import { outputFolder } from '../output-folder';

/** As many as Terraform syncs at once. */
const HOSTS_AT_ONCE = 10;

interface Options extends EngineFlags, ContentOptions {
  readonly output?: string;
  readonly json?: boolean;
}

export const diffCommand = withEngineFlags(new Command('diff'))
  .description('Show what an apply would do on each host of a synthesized app, and change nothing')
  .argument('[stacks...]', 'the stacks whose syncs to compare (default: all)')
  .option('-o, --output <folder>', 'the synthesized app (default: "output" in cdktf.json, or cdktf.out)')
  .option('--max-files <number>', 'show the content of this many files for each host', parseCount, 100)
  .option('--private', 'also show the content of files that not every user of the host may read', false)
  .option('--json', 'report as JSON')
  .addHelpText(
    'after',
    '\nThe exit status is 0 if nothing would change, 2 if something would, and 1 on an error.',
  )
  .action(async (stacks: string[], options: Options) => {
    logToErrorOutput();
    const hosts = await diffStacks(stacks, options);
    if (options.json) console.log(JSON.stringify({ version: 1, hosts }, null, 2));
    else if (hosts.length === 0) console.log('There is no SyncedDirectory or SyncedFile to compare.');
    process.exitCode = exitStatusFor(hosts);
  });

async function diffStacks(stacks: string[], options: Options): Promise<HostDiff[]> {
  const engineOptions = engineOptionsOf(options);
  const jobsByStack = stackFolders(outputFolder(options.output), stacks).map((folder) => ({
    folder,
    jobs: jobsOfStack(folder, engineOptions),
  }));
  // One construct's secret may turn up in the files of another.
  hide(jobsByStack.flatMap(({ jobs }) => jobs.flatMap(({ job }) => job?.hidden ?? [])));

  const inColour = wantsColour();
  const hosts: HostDiff[] = [];
  for (const { folder, jobs } of jobsByStack) {
    // A job's paths start where Terraform runs.
    process.chdir(folder);
    const diffs = await inParallel(jobs, HOSTS_AT_ONCE, (job) => diffHost(job, options));
    if (!options.json) for (const diff of diffs) console.log(formatHostDiff(diff, inColour));
    hosts.push(...diffs);
  }
  return hosts;
}

/** As that of `terraform plan -detailed-exitcode`. What is unknown counts as a change. */
function exitStatusFor(hosts: HostDiff[]): number {
  if (hosts.some(({ status }) => status === 'failed')) return 1;
  return hosts.every(({ status }) => status === 'unchanged') ? 0 : 2;
}

function wantsColour(): boolean {
  const { FORCE_COLOR } = process.env;
  return FORCE_COLOR === undefined ? process.stdout.isTTY && process.stdout.hasColors() : FORCE_COLOR !== '0';
}

function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a number of files.');
  return Number(text);
}
