import { errorCode, errorMessage, UserError } from '../../common/errors';
import { Bytes, displayName, toLocalPath } from '../entry';
import { PackWriter, Stored } from './packs';
import { unreadable } from './walk';

export type FileToStore = [path: Bytes, size: number, earlier?: Stored];

/** Work that several threads take in shares. Shares travel as JSON, which is faster to copy than objects. */
export interface StoreTask {
  readonly prefix: Bytes;
  readonly folder: string;
  /** Shared between the threads. */
  readonly counters: Int32Array;
}

/** The next share to take, the messages sent to each helper and by all helpers, and the helpers at work. */
export const [NEXT_SHARE, SENT, ANSWERED, AT_WORK] = [0, 1, 2, 3];
/** Sent after the last share. */
export const END = '';
const BEYOND_ALL = 1 << 30;

export type ShareResult = { number: number; storedAsJson: string } | { failure: string };

/** Takes shares until none is left. */
export function* storeShares(
  task: StoreTask,
  shareAt: (number: number) => string | undefined,
): Generator<ShareResult, undefined> {
  const writer = new PackWriter(task.folder);
  let current = '';
  const store = ([path, size, earlier]: FileToStore) =>
    writer.addFile(toLocalPath(task.prefix + (current = path)), size, earlier);
  try {
    for (let number, share; (share = shareAt((number = Atomics.add(task.counters, NEXT_SHARE, 1))));) {
      const stored = (JSON.parse(share) as FileToStore[]).map(store);
      writer.flush();
      yield { number, storedAsJson: JSON.stringify(stored) };
    }
  } catch (error) {
    dropRemainingShares(task);
    yield { failure: describeFailure(current, error) };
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
