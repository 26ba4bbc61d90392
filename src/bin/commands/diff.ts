import { Command, InvalidArgumentError } from 'commander';
import { stackFolders } from '../../common/stack-folders';
import { diffStack } from '../../sync/diff/diff-stack';
import { formatHostDiff } from '../../sync/diff/format';
import { HostDiff } from '../../sync/diff/host-diff';
import { ContentOptions } from '../../sync/diff/text-diffs';
import { logToErrorOutput } from '../../sync/log';
import { EngineFlags, engineOptionsOf, withEngineFlags } from '../engine-flags';
import { outputFolder } from '../output-folder';

interface Options extends EngineFlags, ContentOptions {
  readonly output?: string;
  readonly plan?: boolean;
  readonly json?: boolean;
}

export const diffCommand = withEngineFlags(new Command('diff'))
  .description('Show what an apply would do on each host of a synthesized app, and change nothing')
  .argument('[stacks...]', 'the stacks whose syncs to compare (default: all)')
  .option('-o, --output <folder>', 'the synthesized app (default: "output" in cdktf.json, or cdktf.out)')
  .option('--max-files <number>', 'show the content of this many files for each host', parseCount, 100)
  .option('--private', 'also show files that not everyone may read, or that are named like secrets', false)
  .option('--plan', 'evaluate tokens as a new plan has them, and not as the state does (Terraform only)')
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
  if (options.plan) engineOptions.engineArguments.push('-plan');
  const inColour = wantsColour();
  const hosts: HostDiff[] = [];
  for (const folder of stackFolders(outputFolder(options.output), stacks)) {
    const diffs = await diffStack(folder, engineOptions, options);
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
