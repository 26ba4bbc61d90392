/** Puts into a stack's folder the lock entries, and on request the packages, that `init` needs there. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFileAtomically } from '../common/write-file';
import { HclError } from '../hcl/error';
import { bundlePackages } from './bundle';
import { Basis, StackResult } from './check';
import { engineHeader, formatLock, Lock, LOCK_FILE, readLock } from './lock-file';
import { StackRequest } from './request';

const HEADER = "# Synth copies these entries from the project's lock file. `groundwork lock` changes them.\n";

/**
 * The engines ignore a lock file's constraints, but the cdktf CLI misreads many, such as `< 2.0`, and none
 * at all. It then runs `init -upgrade`, which defeats the lock, or `providers lock` against the registry.
 */
const ANY_VERSION = '>= 0.0.0';

export function deliver({ request, basis }: StackResult): void {
  if (!basis) return;
  const file = path.join(request.stackFolder, LOCK_FILE);
  if (file !== basis.committed.lockFile) deliverLock(request, basis, file);
  bundlePackages(request.stackFolder, request.bundleProviders ? basis.packages : []);
}

/** Until the project locks a provider, the entry that `init` wrote is all that pins the stack's version. */
function deliverLock({ stackFolder, engine }: StackRequest, basis: Basis, file: string): void {
  const { committed, needs } = basis;
  if (!committed.exists) return isCopy(file) ? fs.rmSync(file) : undefined;
  const unlocked = [...needs.providers.keys()].filter((address) => !committed.lock.has(address));
  const own =
    unlocked.length > 0
      ? [...entriesFromInit(stackFolder)].filter(([address]) => unlocked.includes(address))
      : [];
  const entries = new Map([...own, ...entriesFor(basis, file)]);
  writeFileAtomically(file, formatLock(entries, own.length > 0 ? engineHeader(engine) : HEADER));
}

/** The entries of a lock file that `init` wrote in the stack's folder. */
export function entriesFromInit(stackFolder: string): Lock {
  const file = path.join(stackFolder, LOCK_FILE);
  return isCopy(file) ? new Map() : readIfSound(file);
}

/** A read-only `init` refuses surplus entries, so they are kept only while a module may need them. */
function entriesFor({ committed, needs }: Basis, file: string): Lock {
  const entries: Lock = new Map(needs.complete ? [] : [...readIfSound(file), ...committed.lock]);
  for (const address of needs.providers.keys()) {
    const entry = committed.lock.get(address);
    if (entry) entries.set(address, { ...entry, constraints: ANY_VERSION });
  }
  return entries;
}

function isCopy(file: string): boolean {
  return fs.existsSync(file) && fs.readFileSync(file, 'utf8').startsWith(HEADER);
}

function readIfSound(file: string): Lock {
  try {
    return readLock(file);
  } catch (error) {
    if (error instanceof HclError) return new Map();
    throw error;
  }
}
