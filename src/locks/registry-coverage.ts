/** Judges a lock entry whose packages are not at hand, from the record and the hashes alone. */
import { defineRule, finding, RuleFinding } from '../common/finding';
import { isH1, isZh } from './lock-file';
import { about, LockedProvider, Outcome, RUN_LOCK, unrecordedHashes, Verdict } from './locked-provider';
import { HASH_MISSING, PACKAGE_MISSING } from './mirror-coverage';

const UNPROVEN = defineRule({
  id: 'lock-platform-unproven',
  severity: 'unknown',
  summary:
    "A provider is in no mirror, and nothing records which of its hashes belongs to a platform. The entry may well be right: a registry's `zh:` hashes cover all that it publishes.",
});

export function isProvenByRecord({ entry, recorded }: LockedProvider, platform: string): boolean {
  const hashes = recorded?.platforms[platform] ?? [];
  return hashes.length > 0 && hashes.every((hash) => entry.hashes.includes(hash));
}

export function registryCoverage(provider: LockedProvider, platforms: readonly string[]): Verdict {
  const { address, entry, recorded, location } = provider;
  const name = `${address} ${entry.version}`;
  const hasZh = entry.hashes.some(isZh);
  const spare = unrecordedHashes(provider).filter(isH1).length;
  const outcomes = new Map<string, Outcome>();
  const findings: RuleFinding[] = [];

  for (const platform of platforms) {
    const known = recorded?.platforms[platform];
    const fault =
      known?.length === 0
        ? finding(PACKAGE_MISSING, {
            ...about(provider, platform),
            message: `${name} is not published for ${platform}.`,
            remedy: `Require a version that is, or take ${platform} out of \`platforms\`. Then run \`groundwork lock\`.`,
          })
        : !hasZh &&
          (known ? !known.some((hash) => entry.hashes.includes(hash)) : spare === 0) &&
          finding(HASH_MISSING, {
            ...about(provider, platform),
            message: `${name} for ${platform} has no hash in the lock file.`,
            remedy: RUN_LOCK,
          });
    if (fault) findings.push(fault);
    outcomes.set(platform, fault ? 'broken' : isProvenByRecord(provider, platform) ? 'proven' : 'unknown');
  }

  const open = platforms.filter((platform) => outcomes.get(platform) === 'unknown');
  const where = { location, subject: address };
  if (!hasZh && spare < open.length) {
    const message = `${name} has no zh: hashes and only ${spare} h1: for ${open.join(', ')}, so \`init\` fails on at least one of them.`;
    findings.push(finding(HASH_MISSING, { ...where, message, remedy: RUN_LOCK }));
  } else if (open.length > 0) {
    const message = `Whether the hashes of ${name} cover ${open.join(', ')} cannot be told offline.`;
    findings.push(
      finding(UNPROVEN, { ...where, message, remedy: 'Run `groundwork lock` once to record it.' }),
    );
  }
  return { outcomes, findings };
}
