import * as nodeCrypto from 'node:crypto';
import * as nodeFs from 'node:fs';
import { availableParallelism } from 'node:os';
import * as path from 'node:path';
import { MessageChannel, MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { errorCode, UserError } from '../../common/errors';
import { Bytes, displayName } from '../entry';
import { layOut, Location, PACK_SIZE, packName } from './packs';
import { unreadable } from './scan';

// Reading a whole source is a third of a deploy from a fresh checkout, so several threads share it.

const MOST_THREADS = 4;
/** Opening a file takes about as long as hashing this many bytes, and so does starting a thread. */
const COST_OF_OPENING = 10_000;
const COST_OF_A_THREAD = 32 << 20;

/** The shared counters: the next pack to take, and how many answers the other threads have sent. */
const NEXT = 0;
const ANSWERS = 1;

export interface FileToPack extends Location {
  readonly path: Bytes;
  readonly size: number;
  content: Bytes;
}

interface Order {
  readonly pack: string;
  readonly files: Array<[localPath: Bytes, size: number]>;
}

/** The SHA-256 of each file, up to the first that failed or no longer has its size. */
interface Outcome {
  readonly digests: string[];
  readonly error?: unknown;
}

/** Copies the files into new packs in `folder`, and gives each its location and, from the same reading, its hash. */
export function writePacks(folder: string, files: FileToPack[], localPathOf: (path: Bytes) => Bytes): void {
  const packs = layOut(files);
  // As JSON, which takes a fraction of the memory and is faster to pass to a thread.
  const orders = packs.map(({ pack, files }) =>
    JSON.stringify({
      pack: path.join(folder, packName(pack)),
      files: files.map((file) => [localPathOf(file.path), file.size]),
    } satisfies Order),
  );
  const cost = files.reduce((sum, { size }) => sum + size + COST_OF_OPENING, 0);
  const threads = Math.min(MOST_THREADS, availableParallelism(), orders.length, cost / COST_OF_A_THREAD);

  carryOut(orders, Math.ceil(threads)).forEach(({ digests, error }, number) => {
    packs[number]!.files.forEach((file, at) => {
      if (at === digests.length) throw explain(file.path, error);
      file.content = digests[at]!;
    });
    if (error) throw explain('', error);
  });
}

/** Each thread takes the next order until none is left. If no other thread starts, this one does them all. */
function carryOut(orders: string[], threads: number): Outcome[] {
  const counters = new Int32Array(new SharedArrayBuffer(8));
  const ports = Array.from({ length: threads - 1 }, () => startThread(orders, counters));
  const buffer = Buffer.allocUnsafeSlow(PACK_SIZE + 1);
  const write = (number: number) => writePack(JSON.parse(orders[number]!), buffer, nodeFs, nodeCrypto);

  const outcomes = new Map<number, Outcome>();
  for (let number; (number = Atomics.add(counters, NEXT, 1)) < orders.length;)
    outcomes.set(number, write(number));
  while (outcomes.size < orders.length) {
    const answers = Atomics.load(counters, ANSWERS);
    const received = ports.flatMap((port) => receiveMessageOnPort(port)?.message ?? []);
    // An error loses its code between threads, so a failed order is repeated here.
    for (const { number, digests } of received) outcomes.set(number, digests ? { digests } : write(number));
    // Synth is synchronous, so this cannot wait for an event.
    if (received.length === 0) Atomics.wait(counters, ANSWERS, answers);
  }
  return orders.map((_, number) => outcomes.get(number)!);
}

/** The thread gets its code as text, since an app that is bundled has no file of ours to start. */
function startThread(orders: string[], counters: Int32Array): MessagePort {
  const { port1, port2 } = new MessageChannel();
  const code = `
    const { orders, counters, port } = require('node:worker_threads').workerData;
    const buffer = Buffer.allocUnsafeSlow(${PACK_SIZE + 1});
    for (let number; (number = Atomics.add(counters, ${NEXT}, 1)) < orders.length; ) {
      let digests;
      try {
        const outcome = (${writePack})(JSON.parse(orders[number]), buffer, require('node:fs'), require('node:crypto'));
        if (!outcome.error) digests = outcome.digests;
      } catch {}
      port.postMessage({ number, digests });
      Atomics.add(counters, ${ANSWERS}, 1);
      Atomics.notify(counters, ${ANSWERS});
    }`;
  const workerData = { orders, counters, port: port2 };
  // Without the app's loaders, such as ts-node.
  const worker = new Worker(code, { eval: true, workerData, transferList: [port2], execArgv: [], env: {} });
  worker.on('error', () => {}).unref();
  return port1;
}

/** Other threads run this function's text, so it may use nothing but its arguments. */
function writePack(order: Order, buffer: Buffer, fs: typeof nodeFs, crypto: typeof nodeCrypto): Outcome {
  const digests: string[] = [];
  let pack: number | undefined;
  let filled = 0;
  try {
    pack = fs.openSync(order.pack, 'w', 0o600);
    for (const [localPath, size] of order.files) {
      const file = fs.openSync(Buffer.from(localPath, 'latin1'), 'r');
      try {
        if (size < buffer.length) {
          // Asking for one byte more shows a file that has grown.
          if (fs.readSync(file, buffer, filled, size + 1, 0) !== size) return { digests };
          digests.push(crypto.hash('sha256', buffer.subarray(filled, filled + size), 'base64'));
          filled += size;
          continue;
        }
        const sum = crypto.createHash('sha256');
        let total = 0;
        for (let count; total <= size && (count = fs.readSync(file, buffer)) > 0; total += count) {
          sum.update(buffer.subarray(0, count));
          fs.writeFileSync(pack, buffer.subarray(0, count));
        }
        if (total !== size) return { digests };
        digests.push(sum.digest('base64'));
      } finally {
        fs.closeSync(file);
      }
    }
    fs.writeFileSync(pack, buffer.subarray(0, filled));
    return { digests };
  } catch (error) {
    return { digests, error };
  } finally {
    if (pack !== undefined) fs.closeSync(pack);
  }
}

function explain(file: Bytes, error: unknown): unknown {
  if (!error) return new UserError(`${displayName(file)} changed while it was being read. Run synth again.`);
  const { syscall, path: failedPath } = error as NodeJS.ErrnoException;
  if (syscall !== 'write' && !failedPath?.endsWith('.pack')) return unreadable(file, error);
  return new UserError(`the copy in the stack folder cannot be written (${errorCode(error)}).`);
}
