import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorCode, errorMessage } from '../common/errors';
import { defineRule, finding, RuleFinding } from '../common/finding';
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
  const faults: RuleFinding[] = [];
  const attempt = <T>(file: string, read: (file: string) => T) => {
    try {
      return read(file);
    } catch (error) {
      if (!(error instanceof HclError) && !errorCode(error)) throw error;
      const { problem = errorMessage(error), remedy = 'Make it a readable file.', line } = error as HclError;
      faults.push(finding(INVALID, { location: { file, line }, message: problem, remedy }));
      return undefined;
    }
  };
  const [lockFile, recordFile] = [path.join(folder, LOCK_FILE), path.join(folder, RECORD_FILE)];
  const [lock, record] = [attempt(lockFile, readLock), attempt(recordFile, readRecord)];
  return lock && record ? { lockFile, recordFile, exists: fs.existsSync(lockFile), lock, record } : faults;
}

/** The provider's record, unless it is about another version than the locked one. */
export function currentRecord({ lock, record }: Committed, address: string): ProviderRecord | undefined {
  const recorded = record.providers.get(address);
  return recorded?.version === lock.get(address)?.version ? recorded : undefined;
}
