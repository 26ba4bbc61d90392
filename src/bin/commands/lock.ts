import * as fs from 'node:fs';
import * as path from 'node:path';
import { Command, Option } from 'commander';
import { didYouMean } from '../../common/did-you-mean';
import { UserError } from '../../common/errors';
import { displayPath, formatFinding, RuleFinding } from '../../common/finding';
import { hasSynthRecord } from '../../common/synth-record';
import { Digest } from '../../download/digest';
import { checkStacks, StackResult } from '../../locks/check';
import { deliver } from '../../locks/deliver';
import { Hasher } from '../../locks/hasher';
import { NOT_KEPT } from '../../locks/images';
import { isAccepted, readRequests, StackRequest } from '../../locks/request';
import { Selection, updateLocks, UpdateReport } from '../../locks/update';
import {
  checkImages,
  ImageStatus,
  ImageUpdate,
  readImages,
  StagedImage,
  updateImages,
} from '../../locks/update-images';
import { findingAsJson } from '../finding-json';
import { outputFolder } from '../output-folder';

interface Options {
  check?: boolean;
  upgrade?: Selection;
  replace?: Selection;
  output?: string;
  json?: boolean;
}

interface Summary extends UpdateReport {
  readonly results: StackResult[];
  readonly images: Array<ImageStatus & { previous?: Digest }>;
  readonly findings: Array<{ stack: string; found: RuleFinding }>;
}

export const lockCommand = new Command('lock')
  .description('Lock the providers of the last synth for every platform, and its images with Checksum.locked')
  .addOption(
    new Option(
      '--check',
      'change nothing, stay offline, and fail unless every platform and image is locked',
    ).conflicts(['upgrade', 'replace']),
  )
  .option(
    '--upgrade [providers-or-images...]',
    "select the newest versions that the constraints allow, and the publishers' current builds",
  )
  .option(
    '--replace [providers...]',
    'accept packages that differ from the locked ones, and drop their old hashes',
  )
  .option('-o, --output <folder>', "the app's output folder (default: as in cdktf.json)")
  .option('--json', 'print JSON')
  .action(async (options: Options) => {
    const summary = await lock(options);
    console.log(options.json ? asJson(summary) : asText(summary));
    const fails = summary.findings.some(({ found }) => found.ruleId !== NOT_KEPT.id);
    if (fails || summary.failures.length > 0) process.exitCode = 1;
  });

async function lock({ check, upgrade = false, replace = false, output }: Options): Promise<Summary> {
  const outdir = outputFolder(output);
  const images = readImages(outdir);
  const requests = hasSynthRecord(outdir, 'platforms') ? readRequests(outdir) : undefined;
  if (!requests && images.length === 0) {
    throw new UserError(
      `There is nothing to lock in ${displayPath(outdir)}. Add a PlatformsAspect to the app, or give an image ` +
        'Checksum.locked, and run cdktf synth first. The synth may fail.',
    );
  }

  const hasher = new Hasher();
  let providerUpdate: UpdateReport = { written: [], changes: [], failures: [] };
  let imageUpdate: ImageUpdate = { written: [], previous: new Map(), failures: [] };
  if (!check) {
    const providers = withoutImages(upgrade, images, requests);
    providerUpdate = await updateLocks(requests ?? [], {
      upgrade: providers,
      replace,
      hasher,
      announce: console.error,
    });
    const engine = requests?.[0]?.engine ?? (process.env.TERRAFORM_BINARY_NAME || 'terraform');
    imageUpdate = await updateImages(images, { upgrade, engine, engineArguments: [] });
  }
  const results = checkStacks(requests ?? [], hasher);
  if (!check) results.filter(({ request }) => fs.existsSync(request.stackFolder)).forEach(deliver);
  const statuses = checkImages(images);

  return {
    written: [...new Set([...providerUpdate.written, ...imageUpdate.written])],
    changes: providerUpdate.changes,
    failures: [...providerUpdate.failures, ...imageUpdate.failures],
    results,
    images: statuses.map((status) => ({
      ...status,
      previous: imageUpdate.previous.get(status.image.constructPath),
    })),
    findings: [
      ...results.flatMap(({ request, findings }) =>
        findings
          .filter((found) => !isAccepted(request, found))
          .map((found) => ({ stack: request.stack, found })),
      ),
      ...statuses.flatMap(({ image, findings }) =>
        findings.map((found) => ({ stack: path.basename(image.stackFolder), found })),
      ),
    ],
  };
}

/** The names that are left for providers, once those of images are taken out. */
function withoutImages(upgrade: Selection, images: StagedImage[], requests?: StackRequest[]): Selection {
  if (typeof upgrade === 'boolean') return upgrade;
  const paths = images.map(({ constructPath }) => constructPath);
  const others = upgrade.filter((name) => !paths.includes(name));
  if (requests || others[0] === undefined) return others;
  const hint = didYouMean(others[0], paths) || ` The app has: ${paths.join(', ')}.`;
  throw new UserError(`No image "${others[0]}" has Checksum.locked.${hint}`);
}

function asJson({ written, changes, failures, results, images, findings }: Summary): string {
  const report = {
    version: 1,
    written: written.map(displayPath),
    changes,
    failures,
    coverage: results.flatMap(({ request, coverage }) =>
      coverage.map((each) => ({ stack: request.stack, ...each })),
    ),
    images: images.map(({ image, entry, previous }) => ({
      image: image.constructPath,
      digest: entry && formatDigest(entry),
      previousDigest: previous && formatDigest(previous),
      signedBy: Object.values(entry?.signers ?? {}),
    })),
    findings: findings.map(({ stack, found }) => ({ stack, ...findingAsJson(found) })),
  };
  return JSON.stringify(report, null, 2);
}

function asText({ written, changes, failures, results, images, findings }: Summary): string {
  const changed = changes.map(({ provider, previousVersion, version, added, removed }) => {
    const versions = [...new Set([previousVersion ?? version, version])].join(' -> ');
    return `${provider} ${versions}: hashes +${added.length} -${removed.length}`;
  });
  const files = new Intl.ListFormat('en-GB').format(written.map(displayPath));
  return [
    [...coverageLines(results), ...images.flatMap(imageLines)].join('\n') ||
      (findings.length === 0 && 'No stack needs a provider.'),
    [...changed, ...(files ? [`Wrote ${files}. Commit the change.`] : [])].join('\n'),
    ...failures.map((failure) => `Error: ${failure}`),
    ...new Set(findings.map(({ stack, found }) => formatFinding(found, stack))),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function imageLines({ image, entry, previous }: Summary['images'][number]): string[] {
  if (!entry) return [`${image.constructPath} (not locked)`];
  return [
    `${image.constructPath} ${formatDigest(entry)}`,
    ...Object.values(entry.signers ?? {}).map((fingerprint) => `  signed by ${fingerprint}`),
    ...(previous ? [`  was ${formatDigest(previous)}`, '  The next deploy replaces it.'] : []),
  ];
}

function formatDigest({ algorithm, hex }: Digest): string {
  return `${algorithm}:${hex}`;
}

function coverageLines(results: StackResult[]): string[] {
  const providers = new Map<string, Set<string>>();
  for (const { provider, version = '(not locked)', platform, outcome } of results.flatMap(
    ({ coverage }) => coverage,
  )) {
    const title = `${provider} ${version}`;
    providers.set(title, (providers.get(title) ?? new Set()).add(`  ${platform.padEnd(15)} ${outcome}`));
  }
  return [...providers].flatMap(([title, lines]) => [title, ...lines]);
}
