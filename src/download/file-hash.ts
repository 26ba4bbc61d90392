import { once } from 'node:events';
import * as fs from 'node:fs';
import { Worker } from 'node:worker_threads';
import { Algorithm } from './digest';

const STEP = 1024 * 1024;

/** Hashes a file on another thread, as far as it has been written. It opens the file only then. */
export class FileHash {
  private readonly worker: Worker;
  private readonly result: Promise<string>;
  private announced?: number;

  constructor(file: string, algorithm: Algorithm) {
    this.worker = new Worker(`(${hashOnWorker})()`, { eval: true, workerData: { file, algorithm } });
    this.result = once(this.worker, 'message').then(([hex]) => hex);
    // A failure belongs to whoever asks for the digest.
    this.result.catch(() => {});
  }

  get hasBegun(): boolean {
    return this.announced !== undefined;
  }

  /** The first `length` bytes will not change any more. */
  advance(length: number): void {
    if (length >= (this.announced ?? 0) + STEP) this.announce(length, false);
  }

  digest(length: number): Promise<string> {
    this.announce(length, true);
    return this.result.finally(() => this.cancel());
  }

  cancel(): void {
    void this.worker.terminate();
  }

  private announce(length: number, isLast: boolean): void {
    this.announced = length;
    this.worker.postMessage({ length, isLast });
  }
}

export function hashFile(file: string, algorithm: Algorithm): Promise<string> {
  const { size } = fs.statSync(file);
  return new FileHash(file, algorithm).digest(size);
}

/** Runs from its own source text, because the runner is a single file. It can use nothing around it. */
function hashOnWorker(): void {
  const { parentPort, workerData } = require('node:worker_threads') as typeof import('node:worker_threads');
  const { openSync, readSync } = require('node:fs') as typeof import('node:fs');
  const hash = (require('node:crypto') as typeof import('node:crypto')).createHash(workerData.algorithm);
  const buffer = Buffer.allocUnsafe(256 * 1024);
  let descriptor: number | undefined;
  let hashed = 0;
  parentPort?.on('message', ({ length, isLast }: { length: number; isLast: boolean }) => {
    descriptor ??= openSync(workerData.file, 'r');
    while (hashed < length) {
      const read = readSync(descriptor, buffer, 0, Math.min(buffer.length, length - hashed), hashed);
      if (read === 0) throw new Error(`${workerData.file} was shortened while it was read.`);
      hash.update(buffer.subarray(0, read));
      hashed += read;
    }
    if (isLast) parentPort.postMessage(hash.digest('hex'));
  });
}
