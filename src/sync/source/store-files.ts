import * as os from 'node:os';
import * as path from 'node:path';
import type { MessagePort } from 'node:worker_threads';
import { errorCode, errorMessage, UserError } from '../../common/errors';
import { Bytes, displayName, toLocalPath } from '../entry';
import { PackWriter, Stored } from './packs';
import { unreadable } from './walk';

/** Opening a file takes about as long as hashing this many bytes. */
const COST_OF_OPENING = 10_000;
const COST_OF_A_SHARE = 2 << 20;
/** A thread takes this long to start. */
const COST_OF_A_THREAD = 64 << 20;
const MOST_THREADS = 4;

export interface FileToStore {
  readonly path: Bytes;
  readonly size: number;
  readonly earlier?: Stored;
}

/** Work that several threads take in shares. Its lists are flat, since each thread gets a copy. */
export interface StoreTask {
  readonly prefix: Bytes;
  readonly folder: string;
  /** The JSON of each share's files. */
  readonly shares: string[];
  /** Shared: the next share to take, and how many other threads are at work. */
  readonly counters: Int32Array;
}

export const [NEXT_SHARE, AT_WORK] = [0, 1];

export interface StoreResult {
  readonly shares: Array<[number: number, storedAsJson: string]>;
  readonly failure?: string;
}

/** Hashes the files under `prefix` and copies them into packs in `folder`. */
export function storeFiles(prefix: Bytes, files: FileToStore[], folder: string): Stored[] {
  const shares: string[] = [];
  let [start, cost, total] = [0, 0, 0];
  files.forEach(({ size }, index) => {
    cost += size + COST_OF_OPENING;
    if (cost < COST_OF_A_SHARE && index < files.length - 1) return;
    shares.push(JSON.stringify(files.slice(start, index + 1)));
    [start, total, cost] = [index + 1, total + cost, 0];
  });

  const task = { prefix, folder, shares, counters: new Int32Array(new SharedArrayBuffer(8)) };
  const threads = Math.min(
    MOST_THREADS,
    os.availableParallelism(),
    shares.length,
    Math.ceil(total / COST_OF_A_THREAD),
  );
  const helpers = Array.from({ length: threads - 1 }, () => startHelper(task));
  const results = [storeShares(task)];
  // Synth is synchronous. A helper that has not started by now finds nothing left to take.
  for (let atWork; (atWork = Atomics.load(task.counters, AT_WORK)) > 0;)
    Atomics.wait(task.counters, AT_WORK, atWork);
  results.push(...helpers.flatMap((takeResult) => takeResult() ?? []));

  const failure = results.find((result) => result.failure)?.failure;
  if (failure) throw new UserError(failure);
  return results
    .flatMap((result) => result.shares)
    .sort(([a], [b]) => a - b)
    .flatMap(([, json]) => JSON.parse(json) as Stored[]);
}

/** Takes shares until none is left. */
export function storeShares({ prefix, folder, shares, counters }: StoreTask): StoreResult {
  const [writer, done]: [PackWriter, StoreResult['shares']] = [new PackWriter(folder), []];
  let current = '';
  try {
    for (let number; (number = Atomics.add(counters, NEXT_SHARE, 1)) < shares.length;) {
      const stored = (JSON.parse(shares[number]!) as FileToStore[]).map((file) =>
        writer.addFile(toLocalPath(prefix + (current = file.path)), file.size, file.earlier),
      );
      done.push([number, JSON.stringify(stored)]);
    }
    writer.flush();
    return { shares: done };
  } catch (error) {
    Atomics.store(counters, NEXT_SHARE, shares.length);
    return { shares: [], failure: describeFailure(current, error) };
  }
}

function describeFailure(file: Bytes, error: unknown): string {
  if (error instanceof UserError) return `${displayName(file)} ${error.message}`;
  const { syscall, path: failedPath } = error as NodeJS.ErrnoException;
  const isOurs = syscall === 'write' || failedPath?.endsWith('.pack');
  return isOurs
    ? `the copy in the stack folder cannot be written (${errorCode(error)}).`
    : errorMessage(unreadable(file, error));
}

function startHelper(task: StoreTask): () => StoreResult | undefined {
  const { MessageChannel, receiveMessageOnPort, Worker } =
    require('node:worker_threads') as typeof import('node:worker_threads');
  const { port1, port2 } = new MessageChannel();
  const workerData: { task: StoreTask; port: MessagePort } = { task, port: port2 };
  // Without the app's loaders, such as ts-node. If it cannot start, this thread does all the work.
  const worker = new Worker(path.join(__dirname, 'store-thread.js'), {
    workerData,
    transferList: [port2],
    execArgv: [],
    env: {},
  });
  worker.on('error', () => {}).unref();
  return () => receiveMessageOnPort(port1)?.message;
}
