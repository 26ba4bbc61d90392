/** Checks what stacks need against the committed lock file. Reads local files only. */
import { defineRule, finding, RuleFinding } from '../common/finding';
import { compareAddresses, ENGINES, otherEnginesAddress } from './address';
import { Committed, currentRecord, readCommitted } from './committed';
import { Hasher } from './hasher';
import { Outcome, RUN_LOCK, sameForAll, Verdict } from './locked-provider';
import { checkLayout, checkMirrorsExist, findPackages, MirrorPackage } from './mirror';
import { mirrorCoverage } from './mirror-coverage';
import { Needs, needsOf } from './needs';
import { checkPlatformNames, isPlatform } from './platforms';
import { registryCoverage } from './registry-coverage';
import { StackRequest } from './request';
import { canonicalConstraints, satisfies } from './versions';

const NOT_LOCKED = defineRule({
  id: 'lock-provider-missing',
  severity: 'error',
  summary: 'A stack needs a provider that the lock file lacks, or there is no lock file yet.',
});
const OTHER_ENGINE = defineRule({
  id: 'lock-other-engine',
  severity: 'error',
  summary:
    "A provider is locked only under the other engine's registry host. Terraform and OpenTofu each give a source without a host their own.",
});
const OUTSIDE = defineRule({
  id: 'lock-version-outside-constraint',
  severity: 'error',
  summary: "The locked version does not meet a stack's constraints, so `init` refuses it.",
});

export interface Coverage {
  readonly provider: string;
  readonly version?: string;
  readonly platform: string;
  readonly outcome: Outcome;
}

export interface StackResult {
  readonly request: StackRequest;
  readonly findings: RuleFinding[];
  readonly coverage: Coverage[];
  /** Missing if the committed files cannot be read. */
  readonly basis?: Basis;
}

export interface Basis {
  readonly committed: Committed;
  readonly needs: Needs;
  /** The mirrors' packages of the locked versions, for the stack's platforms. */
  readonly packages: MirrorPackage[];
}

export function checkStacks(requests: readonly StackRequest[], hasher = new Hasher()): StackResult[] {
  const folders = new Set(requests.map(({ lockFolder }) => lockFolder));
  const files = new Map([...folders].map((folder) => [folder, readCommitted(folder)]));
  return requests.map((request) => checkStack(request, files.get(request.lockFolder)!, hasher));
}

function checkStack(
  request: StackRequest,
  committed: Committed | RuleFinding[],
  hasher: Hasher,
): StackResult {
  const findings = [...checkPlatformNames(request.platforms), ...checkMirrorsExist(request.mirrors)];
  if (Array.isArray(committed)) return { request, findings: [...findings, ...committed], coverage: [] };

  const needs = needsOf(request, committed.record);
  const platforms = request.platforms.filter(isPlatform);
  const providers = [...needs.providers]
    .sort(([a], [b]) => compareAddresses(a, b))
    .map(([address, constraints]) => ({
      address,
      constraints,
      packages: findPackages(request.mirrors, address),
    }));
  const packages = providers
    .flatMap((provider) => provider.packages)
    .filter(
      ({ address, version, platform }) =>
        version === committed.lock.get(address)?.version && platforms.includes(platform),
    );
  hasher.prepare(packages);

  findings.push(...needs.findings);
  const coverage = providers.flatMap((provider) => {
    const verdict = checkProvider(provider, { ...request, platforms }, committed, hasher);
    findings.push(...verdict.findings);
    const version = committed.lock.get(provider.address)?.version;
    return [...verdict.outcomes].map(([platform, outcome]) => ({
      provider: provider.address,
      version,
      platform,
      outcome,
    }));
  });
  return { request, findings, coverage, basis: { committed, needs, packages } };
}

function checkProvider(
  { address, constraints, packages }: { address: string; constraints: string[]; packages: MirrorPackage[] },
  request: StackRequest,
  committed: Committed,
  hasher: Hasher,
): Verdict {
  const { platforms, mirrors, engine } = request;
  const entry = committed.lock.get(address);
  const recorded = currentRecord(committed, address);
  const isElsewhere = packages.length > 0 || recorded?.origin === 'registry';
  const misplaced = isElsewhere ? [] : checkLayout(mirrors, address, engine);
  if (!entry) return sameForAll(platforms, 'broken', [...misplaced, notLocked(address, request, committed)]);
  if (misplaced.length > 0) return sameForAll(platforms, 'broken', misplaced);

  const location = { file: committed.lockFile, line: entry.line };
  if (!satisfies(entry.version, constraints)) {
    const asked = canonicalConstraints(constraints);
    const outside = finding(OUTSIDE, {
      location,
      subject: address,
      message: `${address} is locked at ${entry.version}, but the stack "${request.stack}" requires ${asked ? `"${asked}"` : 'a release'}.`,
      remedy: 'Run `groundwork lock` to select a version that every stack accepts, or change the constraint.',
    });
    return sameForAll(platforms, 'broken', [outside]);
  }
  const provider = { address, entry, recorded, location };
  const wasMirrored =
    recorded?.origin === 'mirror' && mirrors.length > 0 && checkMirrorsExist(mirrors).length === 0;
  return packages.length > 0 || wasMirrored
    ? mirrorCoverage(provider, platforms, packages, hasher)
    : registryCoverage(provider, platforms);
}

function notLocked(
  address: string,
  { engine }: StackRequest,
  { lock, lockFile, exists }: Committed,
): RuleFinding {
  const otherAddress = otherEnginesAddress(address, engine);
  const otherEntry = lock.get(otherAddress ?? '');
  if (!otherEntry) {
    const message = `${address} is not locked${exists ? '' : ': there is no lock file yet'}.`;
    return finding(NOT_LOCKED, { location: { file: lockFile }, subject: address, message, remedy: RUN_LOCK });
  }
  const own = ENGINES[engine].title;
  const other = ENGINES[ENGINES[engine].other].title;
  return finding(OTHER_ENGINE, {
    location: { file: lockFile, line: otherEntry.line },
    subject: address,
    message: `${otherAddress} is ${other}'s entry. ${own} looks for ${address}, which is not locked.`,
    remedy: `If the app runs on ${other}, set \`engine: TerraformEngine.${other.toUpperCase()}\`. Otherwise run \`groundwork lock\`.`,
  });
}
