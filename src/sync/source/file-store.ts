import * as os from 'node:os';
import * as path from 'node:path';
import type { MessagePort } from 'node:worker_threads';
import { UserError } from '../../common/errors';
import { Bytes } from '../entry';
import { Stored } from './packs';
import {
  ANSWERED,
  AT_WORK,
  dropRemainingShares,
  END,
  FileToStore,
  SENT,
  ShareResult,
  storeShares,
  StoreTask,
} from './store-shares';

/** Opening a file takes about as long as hashing this many bytes. */
const COST_OF_OPENING = 10_000;
const COST_OF_A_SHARE = 2 << 20;
/** A thread takes this long to start. */
const COST_OF_A_THREAD = 32 << 20;
const MOST_THREADS = 4;

const threads = () => require('node:worker_threads') as typeof import('node:worker_threads');

/** Hashes the files under `prefix` and copies them into packs. Other threads begin while more are added. */
export class FileStore {
  private readonly task: StoreTask;
  private readonly shares: string[] = [];
  private readonly helpers: MessagePort[] = [];
  private files: FileToStore[] = [];
  private cost = { share: 0, total: 0 };

  constructor(prefix: Bytes, folder: string) {
    this.task = { prefix, folder, counters: new Int32Array(new SharedArrayBuffer(16)) };
  }

  add(file: FileToStore): void {
    if (this.cost.share >= COST_OF_A_SHARE) {
      this.endShare();
      const wanted = Math.min(MOST_THREADS, Math.ceil(this.cost.total / COST_OF_A_THREAD));
      if (this.helpers.length + 1 < wanted && this.helpers.length + 1 < os.availableParallelism()) {
        this.startHelper();
      }
    }
    this.files.push(file);
    const [, size] = file;
    this.cost.share += size + COST_OF_OPENING;
  }

  /** Yields the files in the order of their adding. The other threads go on while the caller has one. */
  *finish(): Generator<Stored, undefined> {
    this.endShare();
    this.send(END);
    const [own, done] = [storeShares(this.task, (number) => this.shares[number]), new Map<number, string>()];
    for (let number = 0; this.shares[number] !== END; number++) {
      while (!done.has(number)) {
        const answered = Atomics.load(this.task.counters, ANSWERED);
        const result = this.receive() ?? own.next().value;
        // Synth is synchronous.
        if (!result) Atomics.wait(this.task.counters, ANSWERED, answered);
        else if ('failure' in result) throw new UserError(result.failure);
        else done.set(result.number, result.storedAsJson);
      }
      yield* JSON.parse(done.get(number)!) as Stored[];
      done.delete(number);
    }
  }

  /** Ends the other threads, also after a failure. One that has not started by now finds nothing to take. */
  close(): void {
    const { counters } = this.task;
    dropRemainingShares(this.task);
    this.send(END);
    for (let atWork; (atWork = Atomics.load(counters, AT_WORK)) > 0;) Atomics.wait(counters, AT_WORK, atWork);
  }

  private endShare(): void {
    if (this.files.length > 0) this.send(JSON.stringify(this.files));
    [this.files, this.cost] = [[], { share: 0, total: this.cost.total + this.cost.share }];
  }

  private send(share: string): void {
    for (const port of this.helpers) port.postMessage(share);
    Atomics.store(this.task.counters, SENT, this.shares.push(share));
    Atomics.notify(this.task.counters, SENT);
  }

  private receive(): ShareResult | undefined {
    for (const port of this.helpers) {
      const received = threads().receiveMessageOnPort(port);
      if (received) return received.message;
    }
    return undefined;
  }

  private startHelper(): void {
    const { port1, port2 } = new (threads().MessageChannel)();
    for (const share of this.shares) port1.postMessage(share);
    // Without the app's loaders, such as ts-node. If it cannot start, this thread does all the work.
    const worker = new (threads().Worker)(path.join(__dirname, 'store-thread.js'), {
      workerData: { task: this.task, port: port2 },
      transferList: [port2],
      execArgv: [],
      env: {},
    });
    worker.on('error', () => {}).unref();
    this.helpers.push(port1);
  }
}
