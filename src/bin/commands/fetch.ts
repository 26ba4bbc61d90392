import * as path from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { UserError } from '../../common/errors';
import { formatSize } from '../../common/format-size';
import { evaluateInStack } from '../../common/terraform-values';
import { CacheEntry, defaultCache, EntrySummary } from '../../download/cache';
import { findJobs, StagedJob } from '../../download/jobs';
import { obtainImage } from '../../download/obtain';
import { ProgressBar } from '../../download/progress-bar';
import { DownloadRequest } from '../../download/request';
import { EngineFlags, engineOptionsOf, withEngineFlags } from '../engine-flags';
import { outputFolder } from '../output-folder';

const DAY_MS = 24 * 60 * 60 * 1000;

interface Options extends EngineFlags {
  readonly output?: string;
  readonly list?: boolean;
  readonly prune?: boolean;
  readonly unusedDays?: number;
  readonly cacheDirectory?: string;
  readonly json?: boolean;
}

interface Outcome {
  readonly image: string;
  readonly status: 'downloaded' | 'cached' | 'skipped' | 'failed';
  readonly file?: string;
  readonly reason?: string;
}

export const fetchCommand = withEngineFlags(new Command('fetch'))
  .description('Download the images of a synthesized app into the cache, or list or prune the cache')
  .argument('[stacks...]', 'the stacks whose images to download (default: all)')
  .option('-o, --output <folder>', 'the synthesized app (default: "output" in cdktf.json, or cdktf.out)')
  .addOption(new Option('--list', 'list the cached images').conflicts('prune'))
  .option('--prune', 'remove the cached images that no process is using')
  .option('--unused-days <days>', 'with --list or --prune: only images unused for this long', parseDays)
  .option('--cache-directory <folder>', "with --list or --prune: another cache than the user's own")
  .option('--json', 'report as JSON')
  .action(async (stacks: string[], options: Options) => {
    if (options.list || options.prune) {
      if (stacks.length > 0)
        throw new UserError('--list and --prune cover the whole cache, and take no stacks.');
      return manageCache(options);
    }
    if (options.unusedDays !== undefined || options.cacheDirectory) {
      throw new UserError('--unused-days and --cache-directory go with --list or --prune.');
    }
    return fillCache(stacks, options);
  });

async function fillCache(stacks: string[], options: Options): Promise<void> {
  const images: Outcome[] = [];
  for (const job of findJobs(outputFolder(options.output), stacks)) {
    const outcome = await fetchOne(job, options);
    images.push(outcome);
    if (!options.json) console.log(`${outcome.image}: ${outcome.status}. ${outcome.reason ?? outcome.file}`);
  }
  if (options.json) console.log(JSON.stringify({ version: 1, images }, null, 2));
  else if (images.length === 0) console.log('The app has no DownloadedImage.');
  if (images.some(({ status }) => status === 'failed')) process.exitCode = 1;
}

async function fetchOne(job: StagedJob, options: Options): Promise<Outcome> {
  const { constructPath: image, stackFolder } = job;
  const bar = new ProgressBar(image, process.stderr);
  try {
    const request =
      job.request ?? evaluateInStack<DownloadRequest>(stackFolder, job.expression, engineOptionsOf(options));
    if (!request) {
      const reason = 'Its options hold a variable without a value, or a value that only an apply knows.';
      return { image, status: 'skipped', reason };
    }
    const { file, downloaded } = await obtainImage(request, {
      stackFolder,
      onProgress: (received, total) => bar.update(received, total),
      onNote: (note) => bar.note(note),
    });
    return { image, status: downloaded ? 'downloaded' : 'cached', file };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { image, status: 'failed', reason: error.message };
  } finally {
    bar.clear();
  }
}

function manageCache({ cacheDirectory, unusedDays, prune, json }: Options): void {
  const cache = path.resolve(cacheDirectory ?? defaultCache());
  const usedBefore = unusedDays ? Date.now() - unusedDays * DAY_MS : Infinity;
  const entries: EntrySummary[] = [];
  for (const entry of CacheEntry.all(cache)) {
    const summary = entry.summary();
    if (summary.lastUsed.getTime() < usedBefore && (!prune || entry.remove())) entries.push(summary);
  }
  if (json) return console.log(JSON.stringify({ version: 1, cache, entries }, null, 2));
  for (const { lastUsed, bytes, url } of entries) {
    console.log(
      `${lastUsed.toISOString().slice(0, 10)}  ${formatSize(bytes).padStart(10)}  ${url ?? '(unfinished)'}`,
    );
  }
  const total = formatSize(entries.reduce((sum, { bytes }) => sum + bytes, 0));
  const count = `${entries.length} ${entries.length === 1 ? 'image' : 'images'}, ${total}`;
  console.log(prune ? `Removed ${count}, from ${cache}` : `${count}, in ${cache}`);
}

function parseDays(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Give a number of days.');
  return Number(text);
}
