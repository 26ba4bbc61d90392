/** `groundwork lock`: brings the committed files up to what the stacks need. */
import { didYouMean } from '../common/did-you-mean';
import { UserError } from '../common/errors';
import { Engine, otherEnginesAddress, providerAddress } from './address';
import { Committed, currentRecord, readCommitted, writeCommitted } from './committed';
import { entriesFromInit } from './deliver';
import { fetchModuleRequirements } from './engine-cli';
import { Hasher } from './hasher';
import { engineHeader, formatLock, LockEntry } from './lock-file';
import { checkLayout, checkMirrorsExist, findPackages } from './mirror';
import { needsOf } from './needs';
import { isPlatform } from './platforms';
import { formatRecord, moduleKey, moduleLabel } from './record';
import { isAccepted, StackRequest } from './request';
import { ModuleCall } from './requirements';
import { Updated, updateFromMirror, updateFromRegistry, Wanted } from './update-provider';
import { compareVersions, isVersion, satisfies } from './versions';

/** All providers, or those with these sources. */
export type Selection = boolean | readonly string[];

export interface UpdateOptions {
  readonly upgrade: Selection;
  readonly replace: Selection;
  readonly hasher: Hasher;
  readonly announce: (text: string) => void;
}

export interface UpdateReport {
  readonly written: string[];
  readonly changes: Array<{
    provider: string;
    previousVersion?: string;
    version: string;
    added: string[];
    removed: string[];
  }>;
  /** What could not be done. The rest is done all the same. */
  readonly failures: string[];
}

export async function updateLocks(
  requests: readonly StackRequest[],
  options: UpdateOptions,
): Promise<UpdateReport> {
  const report: UpdateReport = { written: [], changes: [], failures: [] };
  const updates = [...new Set(requests.map(({ lockFolder }) => lockFolder))].flatMap((folder) => {
    const committed = readCommitted(folder);
    const stacks = requests.filter(({ lockFolder }) => lockFolder === folder);
    // The check that follows says what is wrong with files that cannot be read.
    return Array.isArray(committed) ? [] : new Update(committed, stacks, options, report);
  });
  for (const update of updates) await update.recordModules();
  const addresses = updates.flatMap((update) => update.addresses());
  for (const selection of [options.upgrade, options.replace]) refuseUnneeded(selection, addresses, requests);
  for (const update of updates) await update.lockProviders();
  return report;
}

/** The update of one lock file, for the stacks that share it. */
class Update {
  private readonly before: { lock: string; record: string };

  constructor(
    private readonly committed: Committed,
    private readonly stacks: StackRequest[],
    private readonly options: UpdateOptions,
    private readonly report: UpdateReport,
  ) {
    this.before = this.texts();
  }

  addresses(): string[] {
    return [
      ...new Set(this.stacks.flatMap((stack) => [...needsOf(stack, this.committed.record).providers.keys()])),
    ];
  }

  async recordModules(): Promise<void> {
    const { modules } = this.committed.record;
    const calls = this.stacks.flatMap(({ remoteModules, engine }) =>
      remoteModules.map((call) => [moduleKey(call), { call, engine }] as const),
    );
    for (const [key, { call, engine }] of new Map(calls)) {
      if (modules.has(key) && isPinned(call) && this.options.upgrade !== true) continue;
      this.options.announce(`Fetching the module ${moduleLabel(call)}`);
      const keepRecord = () => this.options.announce('It cannot be fetched, so its record stays as it is.');
      const fetch = async () => modules.set(key, await fetchModuleRequirements(engine, call));
      await this.attempt(fetch, modules.has(key) ? keepRecord : undefined);
    }
  }

  async lockProviders(): Promise<void> {
    const { lock, record, lockFile, recordFile } = this.committed;
    const needs = this.stacks.map((stack) => ({ stack, providers: needsOf(stack, record).providers }));
    for (const address of this.addresses()) {
      const users = needs.filter(({ providers }) => providers.has(address));
      const constraints = users.flatMap(({ providers }) => providers.get(address)!);
      await this.attempt(async () => {
        const updated = await this.resolve(
          address,
          constraints,
          users.map(({ stack }) => stack),
        );
        if (!updated) return;
        this.noteChange(address, lock.get(address), updated.entry);
        lock.set(address, updated.entry);
        record.providers.set(address, updated.recorded);
      });
    }
    // An unchanged file keeps its comments and line endings.
    const after = this.texts();
    if (after.lock !== this.before.lock) this.write(lockFile, after.lock);
    if (after.record !== this.before.record) this.write(recordFile, after.record);
  }

  /** Nothing where the check that follows explains why not. */
  private async resolve(
    address: string,
    constraints: string[],
    stacks: StackRequest[],
  ): Promise<Updated | undefined> {
    const [first] = stacks as [StackRequest];
    const { engine } = first;
    const entry = this.startingEntry(address, constraints, stacks);
    const recorded = currentRecord(this.committed, address);
    const wanted: Wanted = {
      address,
      engine,
      constraints,
      platforms: [...new Set(stacks.flatMap(({ platforms }) => platforms))].filter(isPlatform),
      networkMirror: stacks.map(({ networkMirror }) => networkMirror).find(Boolean),
      current: entry && { address, entry, recorded, location: { file: this.committed.lockFile } },
      upgrade: selects(this.options.upgrade, address, engine),
      replace: selects(this.options.replace, address, engine),
    };
    if (wanted.platforms.length === 0) return undefined;
    const mirrors = stacks.flatMap((stack) => stack.mirrors);
    const packages = findPackages(mirrors, address);
    if (packages.length > 0) {
      const updated = updateFromMirror(wanted, packages, this.options.hasher);
      return updated.entry.hashes.length > 0 ? updated : undefined;
    }

    // An in-house provider must not be looked for in a public registry because its mirror is out of order.
    if (recorded?.origin === 'mirror' && !wanted.upgrade) return undefined;
    const faults = [...checkMirrorsExist(mirrors), ...checkLayout(mirrors, address, engine)];
    if (recorded?.origin !== 'registry' && faults.some((fault) => !isAccepted(first, fault)))
      return undefined;
    return updateFromRegistry(wanted, this.options.announce);
  }

  /**
   * Locking a provider for the first time keeps the version that is in use: the one from `init`, or the other
   * engine's. Where stacks differ it is the newest, since an older provider may not read the state.
   */
  private startingEntry(
    address: string,
    constraints: string[],
    stacks: StackRequest[],
  ): LockEntry | undefined {
    const { lock } = this.committed;
    const inUse = (lock.has(address) ? [] : stacks)
      .flatMap(({ stackFolder }) => entriesFromInit(stackFolder).get(address) ?? [])
      .sort((a, b) => compareVersions(b.version, a.version));
    const otherEngines = lock.get(otherEnginesAddress(address, stacks[0]!.engine) ?? '');
    const candidates = [lock.get(address), ...inUse, otherEngines && { ...otherEngines, hashes: [] }];
    return candidates.find((entry) => entry && satisfies(entry.version, constraints));
  }

  private noteChange(
    provider: string,
    previous: LockEntry | undefined,
    { version, hashes }: LockEntry,
  ): void {
    const added = hashes.filter((hash) => !previous?.hashes.includes(hash));
    const removed = previous?.hashes.filter((hash) => !hashes.includes(hash)) ?? [];
    if (added.length + removed.length === 0 && previous?.version === version) return;
    this.report.changes.push({ provider, previousVersion: previous?.version, version, added, removed });
  }

  private texts(): { lock: string; record: string } {
    const { lock, record } = this.committed;
    return { lock: formatLock(lock, engineHeader(this.stacks[0]!.engine)), record: formatRecord(record) };
  }

  private write(file: string, text: string): void {
    writeCommitted(file, text);
    this.report.written.push(file);
  }

  private async attempt(work: () => Promise<unknown>, onFailure?: () => void): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (onFailure) onFailure();
      else if (!this.report.failures.includes(error.message)) this.report.failures.push(error.message);
    }
  }
}

/** Whether the source names one release, so that its record cannot go stale. */
function isPinned({ source, version = '' }: ModuleCall): boolean {
  const ref = /[?&]ref=v?([^&]+)/.exec(source)?.[1] ?? '';
  return isVersion(version.replace(/^=\s*/, '')) || isVersion(ref) || /^[\da-f]{40,}$/.test(ref);
}

function selects(selection: Selection, address: string, engine: Engine): boolean {
  if (typeof selection === 'boolean') return selection;
  return selection.some((source) => providerAddress(source, engine) === address);
}

function refuseUnneeded(selection: Selection, addresses: string[], requests: readonly StackRequest[]): void {
  for (const source of typeof selection === 'boolean' ? [] : selection) {
    if (requests.some(({ engine }) => addresses.includes(providerAddress(source, engine) ?? ''))) continue;
    const hint = didYouMean(source, addresses) || ` They need: ${addresses.join(', ')}.`;
    throw new UserError(`No stack needs a provider "${source}".${hint}`);
  }
}
