import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorCode, errorMessage } from '../common/errors';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { writeFileAtomically } from '../common/write-file';
import { HclError } from '../hcl/error';
import { Lock, LOCK_FILE, readLock } from './lock-file';
import { LockRecord, ProviderRecord, readRecord, RECORD_FILE } from './record';

const INVALID = defineRule({
  id: 'lock-file-invalid',
  severity: 'error',
  summary: '`.terraform.lock.hcl` or `groundwork.lock.json` cannot be read, say after a merge conflict.',
});

/** The two files that the project commits. */
export interface Committed {
  readonly lockFile: string;
  readonly recordFile: string;
  readonly exists: boolean;
  readonly lock: Lock;
  readonly record: LockRecord;
}

/** The files in `folder`, or why they cannot be read. */
export function readCommitted(folder: string): Committed | RuleFinding[] {
  const lockFile = path.join(folder, LOCK_FILE);
  const recordFile = path.join(folder, RECORD_FILE);
  const lock = readOrExplain(lockFile, readLock);
  const record = readCommittedRecord(recordFile);
  if (Array.isArray(lock) || Array.isArray(record)) return [lock, record].filter(Array.isArray).flat();
  return { lockFile, recordFile, exists: fs.existsSync(lockFile), lock, record };
}

/** The record, or why it cannot be read. */
export function readCommittedRecord(file: string): LockRecord | RuleFinding[] {
  return readOrExplain(file, readRecord);
}

function readOrExplain<T>(file: string, read: (file: string) => T): T | RuleFinding[] {
  try {
    return read(file);
  } catch (error) {
    if (!(error instanceof HclError) && !errorCode(error)) throw error;
    const { problem = errorMessage(error), remedy = 'Make it a readable file.', line } = error as HclError;
    return [finding(INVALID, { location: { file, line }, message: problem, remedy })];
  }
}

export function writeCommitted(file: string, text: string): void {
  // Projects may share one lock file through symlinks.
  writeFileAtomically(fs.existsSync(file) ? fs.realpathSync(file) : file, text);
}

/** The provider's record, unless it is about another version than the locked one. */
export function currentRecord({ lock, record }: Committed, address: string): ProviderRecord | undefined {
  const recorded = record.providers.get(address);
  return recorded?.version === lock.get(address)?.version ? recorded : undefined;
}
