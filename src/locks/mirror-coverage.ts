/** Judges a lock entry against the packages in the mirrors. */
import { defineRule, displayPath, finding, RuleFinding } from '../common/finding';
import { PackageHashes } from './hash-package';
import { Hasher } from './hasher';
import { isH1, isZh } from './lock-file';
import { about, LockedProvider, Outcome, RUN_LOCK, unrecordedHashes, Verdict } from './locked-provider';
import { layoutPath, MirrorPackage } from './mirror';
import { filesUnder } from './package-files';
import { intendedPlatform } from './platforms';
import { compareVersions } from './versions';

export const HASH_MISSING = defineRule({
  id: 'lock-platform-missing',
  severity: 'error',
  summary:
    "The lock file has no hash for a platform's package, so `init` fails there with a checksum mismatch.",
});
export const PACKAGE_MISSING = defineRule({
  id: 'lock-package-missing',
  severity: 'error',
  summary: "The mirror, or the registry, has no package of a provider's locked version for a platform.",
});
const PACKAGE_INVALID = defineRule({
  id: 'lock-package-invalid',
  severity: 'error',
  summary: "A mirror's package cannot be installed: it is a damaged zip, or it lacks the provider's program.",
});
const CHANGED = defineRule({
  id: 'lock-package-changed',
  severity: 'error',
  summary: 'A package is not the one that was locked: it was rebuilt or replaced under the same version.',
});
const DIRECTORY_ENTRIES = defineRule({
  id: 'lock-zip-directory-entries',
  severity: 'error',
  summary:
    'A zip has directory entries, so `init` rejects it even though `providers lock` recorded its `h1:` hash.',
});
const UNVERIFIED = defineRule({
  id: 'lock-package-unverified',
  severity: 'error',
  summary:
    'An unpacked package has only `zh:` hashes in the lock file, or none, so `init` installs it unchecked.',
});
const ONLY_ZH = defineRule({
  id: 'lock-h1-missing',
  severity: 'warning',
  summary:
    'A zip is locked by its `zh:` hash alone. A plain `init` works, but commands fail after `init -lockfile=readonly`.',
});

const LITTER = /(^|\/)(\.DS_Store|\._[^/]+|Thumbs\.db|desktop\.ini)$/;

/** `packages` are all that the mirrors hold of the provider, whatever their version. */
export function mirrorCoverage(
  provider: LockedProvider,
  platforms: readonly string[],
  packages: MirrorPackage[],
  hasher: Hasher,
): Verdict {
  const outcomes = new Map<string, Outcome>();
  const findings: RuleFinding[] = [];
  for (const platform of platforms) {
    const found = packages.find(
      (each) => each.version === provider.entry.version && each.platform === platform,
    );
    const fault = found
      ? judge(provider, found, packages, hasher)
      : packageMissing(provider, platform, packages);
    outcomes.set(platform, fault?.severity === 'error' ? 'broken' : 'proven');
    if (fault) findings.push(fault);
  }
  return { outcomes, findings };
}

/**
 * The entry's hashes that a package seems to have had before it changed. Hashes carry no platform, so
 * without a record these are the ones that belong to no package in the mirrors.
 */
export function formerHashes(
  provider: LockedProvider,
  found: MirrorPackage,
  packages: MirrorPackage[],
  hasher: Hasher,
): string[] {
  const { entry, recorded } = provider;
  const hashesOf = (each: MirrorPackage) => Object.values(hasher.hashesOf(each));
  if (hashesOf(found).some((hash) => entry.hashes.includes(hash))) return [];
  const known = recorded?.platforms[found.platform]?.filter((hash) => entry.hashes.includes(hash));
  if (known?.length) return known;

  const candidates = unrecordedHashes(provider).filter((hash) => isH1(hash) || (found.packed && isZh(hash)));
  if (candidates.length === 0) return [];
  const siblings = packages.filter(({ version }) => version === entry.version);
  hasher.prepare(siblings);
  const present = siblings.flatMap(hashesOf);
  return candidates.filter((hash) => !present.includes(hash));
}

/** Whether `init` would refuse the zip, for all that the lock has the hash of its files. */
export function needsZh({ h1, h1OfEntries = h1 }: PackageHashes, locked: readonly string[]): boolean {
  return h1OfEntries !== h1 && !locked.includes(h1OfEntries);
}

function judge(
  provider: LockedProvider,
  found: MirrorPackage,
  packages: MirrorPackage[],
  hasher: Hasher,
): RuleFinding | undefined {
  const { address, entry } = provider;
  const name = `${address} ${entry.version} for ${found.platform}`;
  const where = about(provider, found.platform);
  const hashes = hasher.hashesOf(found);
  if ('fault' in hashes) {
    return finding(PACKAGE_INVALID, {
      ...where,
      location: { file: found.path },
      message: `The package of ${name} cannot be installed: ${hashes.fault}.`,
      remedy: 'Put a sound package in its place.',
    });
  }
  const has = (hash?: string) => entry.hashes.includes(hash ?? '');
  if (has(hashes.h1)) {
    if (!needsZh(hashes, entry.hashes) || has(hashes.zh)) return undefined;
    return finding(DIRECTORY_ENTRIES, {
      ...where,
      location: { file: found.path },
      message: `The zip of ${name} has directory entries or names like ./file. \`init\` hashes those too, and so rejects it.`,
      remedy: 'Run `groundwork lock`, which adds its zh: hash, or pack it again with `zip -D`.',
    });
  }
  if (has(hashes.zh) || has(hashes.h1OfEntries)) {
    const message = `${name} has no h1: hash of its files, so commands fail after \`init -lockfile=readonly\`.`;
    return finding(ONLY_ZH, { ...where, message, remedy: RUN_LOCK });
  }
  if (formerHashes(provider, found, packages, hasher).length > 0) return packageChanged(provider, found);
  if (!entry.hashes.some((hash) => isH1(hash) || (found.packed && isZh(hash)))) {
    const cause = entry.hashes.some(isZh)
      ? 'is unpacked and has only zh: hashes, which are of zips'
      : 'has no hashes';
    const message = `${name} ${cause}, so \`init\` would install any package unchecked.`;
    return finding(UNVERIFIED, { ...where, message, remedy: RUN_LOCK });
  }
  const message = `${name} has no hash in the lock file, so \`init\` fails on that platform.`;
  return finding(HASH_MISSING, { ...where, message, remedy: RUN_LOCK });
}

function packageChanged(provider: LockedProvider, { platform, path, packed }: MirrorPackage): RuleFinding {
  const { address, entry, recorded } = provider;
  const evidence = recorded?.platforms[platform]
    ? 'is not the package that was locked. It was rebuilt or replaced'
    : 'matches no locked hash, and the entry has hashes of no package in the mirror. It was probably rebuilt';
  // Locking such a file in would break every checkout that lacks it.
  const litter = packed ? undefined : filesUnder(path).find((name) => LITTER.test(name));
  return finding(CHANGED, {
    ...about(provider, platform),
    message: `${address} ${entry.version} for ${platform} (${displayPath(path)}) ${evidence}, so \`init\` rejects it.`,
    remedy: litter
      ? `Delete ${litter} from it. A file manager put that there, and it counts towards the hash.`
      : `Restore the locked package. If you trust the new one, run \`groundwork lock --replace ${address}\`.`,
  });
}

function packageMissing(provider: LockedProvider, platform: string, packages: MirrorPackage[]): RuleFinding {
  const { address, entry } = provider;
  const siblings = packages.filter(({ version }) => version === entry.version);
  const misnamed = siblings.find((each) => intendedPlatform(each.platform) === platform);
  const versions = [...new Set(packages.map(({ version }) => version))].sort(compareVersions);
  const held = siblings.length
    ? `It has that version for ${siblings
        .map((each) => each.platform)
        .sort()
        .join(', ')}.`
    : `It has ${versions.join(', ') || 'no version of it any more'}.`;
  const place = layoutPath({
    address,
    version: entry.version,
    platform,
    packed: packages[0]?.packed ?? false,
  });
  const otherwise = siblings.length
    ? `take ${platform} out of \`platforms\``
    : `run \`groundwork lock --upgrade ${address}\` to take ${versions.length ? 'another version' : 'it from its registry'}`;
  return finding(PACKAGE_MISSING, {
    ...about(provider, platform),
    message: `The mirror has no package of ${address} ${entry.version} for ${platform}. ${held}`,
    remedy: misnamed
      ? `Rename ${displayPath(misnamed.path)} to say ${platform}, and run \`groundwork lock\`.`
      : `Add ${place} to the mirror and run \`groundwork lock\`, or ${otherwise}.`,
  });
}
