import * as fs from 'node:fs';
import { Command, Option } from 'commander';
import { displayPath, formatFinding, RuleFinding } from '../../common/finding';
import { checkStacks, StackResult } from '../../locks/check';
import { deliver } from '../../locks/deliver';
import { Hasher } from '../../locks/hasher';
import { isAccepted, readRequests } from '../../locks/request';
import { Selection, updateLocks, UpdateReport } from '../../locks/update';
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
  readonly findings: Array<{ stack: string; found: RuleFinding }>;
}

export const lockCommand = new Command('lock')
  .description('Lock the providers of the last synth for every platform, in .terraform.lock.hcl')
  .addOption(
    new Option('--check', 'change nothing, stay offline, and fail unless every platform is proven').conflicts(
      ['upgrade', 'replace'],
    ),
  )
  .option('--upgrade [providers...]', 'select the newest versions that the constraints allow')
  .option(
    '--replace [providers...]',
    'accept packages that differ from the locked ones, and drop their old hashes',
  )
  .option('-o, --output <folder>', "the app's output folder (default: as in cdktf.json)")
  .option('--json', 'print JSON')
  .action(async ({ check, upgrade = false, replace = false, output, json }: Options) => {
    const requests = readRequests(outputFolder(output));
    const hasher = new Hasher();
    const update = check
      ? { written: [], changes: [], failures: [] }
      : await updateLocks(requests, { upgrade, replace, hasher, announce: console.error });
    const results = checkStacks(requests, hasher);
    if (!check) results.filter(({ request }) => fs.existsSync(request.stackFolder)).forEach(deliver);

    const findings = results.flatMap(({ request, findings: all }) =>
      all.filter((found) => !isAccepted(request, found)).map((found) => ({ stack: request.stack, found })),
    );
    const summary = { ...update, results, findings };
    console.log(json ? asJson(summary) : asText(summary));
    if (update.failures.length + findings.length > 0) process.exitCode = 1;
  });

function asJson({ written, changes, failures, results, findings }: Summary): string {
  const report = {
    version: 1,
    written: written.map(displayPath),
    changes,
    failures,
    coverage: results.flatMap(({ request, coverage }) =>
      coverage.map((each) => ({ stack: request.stack, ...each })),
    ),
    findings: findings.map(({ stack, found }) => ({ stack, ...findingAsJson(found) })),
  };
  return JSON.stringify(report, null, 2);
}

function asText({ written, changes, failures, results, findings }: Summary): string {
  const changed = changes.map(({ provider, previousVersion, version, added, removed }) => {
    const versions = [...new Set([previousVersion ?? version, version])].join(' -> ');
    return `${provider} ${versions}: hashes +${added.length} -${removed.length}`;
  });
  const files = new Intl.ListFormat('en-GB').format(written.map(displayPath));
  return [
    coverageLines(results).join('\n') || (findings.length === 0 && 'No stack needs a provider.'),
    [...changed, ...(files ? [`Wrote ${files}. Commit the change.`] : [])].join('\n'),
    ...failures.map((failure) => `Error: ${failure}`),
    ...new Set(findings.map(({ stack, found }) => formatFinding(found, stack))),
  ]
    .filter(Boolean)
    .join('\n\n');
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
