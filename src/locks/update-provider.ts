/** Works out one provider's lock entry and record, from a mirror or through the engine. */
import { UserError } from '../common/errors';
import { inParallel } from '../common/in-parallel';
import { Engine } from './address';
import { lockFromRegistry } from './engine-cli';
import { Hasher } from './hasher';
import { isH1, isZh, LockEntry } from './lock-file';
import { LockedProvider } from './locked-provider';
import { MirrorPackage } from './mirror';
import { formerHashes, needsZh } from './mirror-coverage';
import { ProviderRecord } from './record';
import { isProvenByRecord } from './registry-coverage';
import { canonicalConstraints, compareVersions, satisfies } from './versions';

const DOWNLOADS_AT_ONCE = 4;

/** What all stacks together ask of a provider. */
export interface Wanted {
  readonly address: string;
  readonly engine: Engine;
  readonly constraints: string[];
  readonly platforms: string[];
  readonly networkMirror?: string;
  /** Its entry so far, if the constraints allow that version. */
  readonly current?: LockedProvider;
  /** Take the newest version that is allowed, and not the current one. */
  readonly upgrade: boolean;
  /** Accept a package that differs from the locked one. */
  readonly replace: boolean;
}

export interface Updated {
  readonly entry: LockEntry;
  readonly recorded: ProviderRecord;
}

/** A package that is missing, invalid or changed is left out, for the check to report. */
export function updateFromMirror(wanted: Wanted, packages: MirrorPackage[], hasher: Hasher): Updated {
  const version = keptVersion(wanted) ?? newestVersion(wanted, packages);
  const draft = new Draft(wanted, version, 'mirror');
  const chosen = packages.filter(
    (found) => found.version === version && wanted.platforms.includes(found.platform),
  );
  hasher.prepare(chosen);
  for (const found of chosen) {
    const hashes = hasher.hashesOf(found);
    if ('fault' in hashes) continue;
    const former = draft.before ? formerHashes(draft.before, found, packages, hasher) : [];
    if (former.length > 0 && !wanted.replace) continue;
    const hasZh = needsZh(hashes, [...draft.hashes]) || draft.hashes.has(hashes.zh ?? '');
    draft.set(found.platform, hasZh ? [hashes.h1, hashes.zh!] : [hashes.h1], former);
  }
  return draft.result();
}

/** Asks about one platform at a time, since that is how to learn whose hash is whose. */
export async function updateFromRegistry(wanted: Wanted, announce: (text: string) => void): Promise<Updated> {
  const { address, platforms } = wanted;
  const ask = (platform: string, constraints: string) => {
    announce(`Fetching ${address} for ${platform}`);
    return lockFromRegistry({ ...wanted, constraints, platform });
  };
  const answers = new Map<string, LockEntry | undefined>();
  let version = keptVersion(wanted);
  for (const platform of platforms) {
    if (version) break;
    answers.set(platform, await ask(platform, canonicalConstraints(wanted.constraints)));
    version = answers.get(platform)?.version;
  }
  if (!version) throw new UserError(`${address} is published for none of ${platforms.join(', ')}.`);

  const draft = new Draft(wanted, version, 'registry');
  const isSettled = (platform: string) =>
    !wanted.replace && draft.before && isProvenByRecord(draft.before, platform);
  const open = platforms.filter((platform) => !answers.has(platform) && !isSettled(platform));
  const results = await inParallel(open, DOWNLOADS_AT_ONCE, (platform) => ask(platform, version));
  open.forEach((platform, index) => answers.set(platform, results[index]));

  const published = [...answers.values()].flatMap((answer) => answer?.hashes ?? []);
  const former = [...answers].flatMap(([platform, answer]) =>
    draft.contradictedBy(platform, answer, published),
  );
  if (former.length > 0 && !wanted.replace) {
    throw new UserError(
      `${address} ${version} is no longer the release that was locked: its hashes have changed. If you trust the new one, run \`groundwork lock --replace ${address}\`.`,
    );
  }
  for (const [platform, answer] of answers) draft.set(platform, answer?.hashes.filter(isH1) ?? [], former);
  for (const hash of published) draft.hashes.add(hash);
  return draft.result();
}

function keptVersion({ current, upgrade }: Wanted): string | undefined {
  return upgrade ? undefined : current?.entry.version;
}

/** Prefers a version that is built for every platform. */
function newestVersion({ address, constraints, platforms }: Wanted, packages: MirrorPackage[]): string {
  const versions = [...new Set(packages.map(({ version }) => version))].sort(compareVersions);
  const allowed = versions.filter((version) => satisfies(version, constraints));
  const isComplete = (version: string) =>
    platforms.every((platform) =>
      packages.some((found) => found.version === version && found.platform === platform),
    );
  const newest = allowed.filter(isComplete).at(-1) ?? allowed.at(-1);
  if (newest) return newest;
  throw new UserError(
    `No version of ${address} in the mirror (${versions.join(', ')}) meets "${canonicalConstraints(constraints)}", which is what the stacks require together. Add one, change the constraints, or give stacks that must differ their own \`lockDirectory\`.`,
  );
}

/** An entry in the making. It starts from the current one if the version stays. */
class Draft {
  readonly before?: LockedProvider;
  readonly hashes: Set<string>;
  private readonly platforms: Record<string, readonly string[]>;

  constructor(
    private readonly wanted: Wanted,
    private readonly version: string,
    private readonly origin: ProviderRecord['origin'],
  ) {
    this.before = wanted.current?.entry.version === version ? wanted.current : undefined;
    this.hashes = new Set(this.before?.entry.hashes);
    this.platforms = { ...this.before?.recorded?.platforms };
  }

  set(platform: string, hashes: readonly string[], replaced: readonly string[]): void {
    for (const hash of replaced) this.hashes.delete(hash);
    for (const hash of hashes) this.hashes.add(hash);
    this.platforms[platform] = hashes;
  }

  /** The locked hashes that a registry's answer shows to be of other packages than it now serves. */
  contradictedBy(platform: string, answer: LockEntry | undefined, published: string[]): string[] {
    if (!answer || !this.before) return [];
    const { entry, recorded } = this.before;
    const known = recorded?.platforms[platform]?.filter(isH1) ?? [];
    const gone = entry.hashes.filter((hash) => !published.includes(hash));
    // A registry lists the zips of all platforms, so a lost one means a new release, and any hash may be
    // the old release's. A network mirror lists only the zip that was asked for.
    const isNewRelease = !this.wanted.networkMirror && answer.hashes.some(isZh) && gone.some(isZh);
    return isNewRelease ? gone : gone.filter((hash) => known.includes(hash));
  }

  result(): Updated {
    const { version, origin, platforms } = this;
    const constraints = canonicalConstraints(this.wanted.constraints);
    return {
      entry: { version, constraints, hashes: [...this.hashes] },
      recorded: { version, origin, platforms },
    };
  }
}
