import { errorCode, errorMessage, UserError } from '../../common/errors';
import { Bytes, displayName, toLocalPath } from '../entry';
import { PackWriter, Stored } from './packs';
import { unreadable } from './walk';

export interface FileToStore {
  readonly path: Bytes;
  readonly size: number;
  readonly earlier?: Stored;
}

/** Work that several threads take in shares. Shares travel as JSON, which is faster to copy than objects. */
export interface StoreTask {
  readonly prefix: Bytes;
  readonly folder: string;
  /** Shared between the threads. */
  readonly counters: Int32Array;
}

/** The next share to take, how many messages each helper has been sent, and how many helpers are at work. */
export const [NEXT_SHARE, SENT, AT_WORK] = [0, 1, 2];
/** Sent after the last share. */
export const END = '';
const BEYOND_ALL = 1 << 30;

export interface StoreResult {
  readonly shares: Array<[number: number, storedAsJson: string]>;
  readonly failure?: string;
}

/** Takes shares until none is left. */
export function storeShares(task: StoreTask, shareAt: (number: number) => string | undefined): StoreResult {
  const [writer, done]: [PackWriter, StoreResult['shares']] = [new PackWriter(task.folder), []];
  let current = '';
  try {
    for (let number, share; (share = shareAt((number = Atomics.add(task.counters, NEXT_SHARE, 1))));) {
      const stored = (JSON.parse(share) as FileToStore[]).map((file) =>
        writer.addFile(toLocalPath(task.prefix + (current = file.path)), file.size, file.earlier),
      );
      done.push([number, JSON.stringify(stored)]);
    }
    writer.flush();
    return { shares: done };
  } catch (error) {
    dropRemainingShares(task);
    return { shares: [], failure: describeFailure(current, error) };
  }
}

export function dropRemainingShares({ counters }: StoreTask): void {
  Atomics.store(counters, NEXT_SHARE, BEYOND_ALL);
}

function describeFailure(file: Bytes, error: unknown): string {
  if (error instanceof UserError) return `${displayName(file)} ${error.message}`;
  const { syscall, path: failedPath } = error as NodeJS.ErrnoException;
  const isOurs = syscall === 'write' || failedPath?.endsWith('.pack');
  return isOurs
    ? `the copy in the stack folder cannot be written (${errorCode(error)}).`
    : errorMessage(unreadable(file, error));
}
