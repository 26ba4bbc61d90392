import { createHash, Hash } from 'node:crypto';
import * as fs from 'node:fs/promises';
import { Algorithm } from './digest';
import { MIB } from './disk';

/** Hashes a file as far as it has been written, while the rest is still arriving. */
export class FileHash {
  private readonly hash: Hash;
  private readonly buffer = Buffer.allocUnsafe(MIB);
  private hashed = 0;
  private queued = 0;
  private isCancelled = false;
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly file: string,
    algorithm: Algorithm,
  ) {
    this.hash = createHash(algorithm);
  }

  /** The first `length` bytes will not change any more. */
  advance(length: number): void {
    if (length >= this.queued + MIB) this.queue(length);
  }

  async digest(length: number): Promise<string> {
    this.queue(length);
    await this.reading;
    return this.hash.digest('hex');
  }

  cancel(): void {
    this.isCancelled = true;
  }

  private queue(length: number): void {
    this.queued = length;
    this.reading = this.reading.then(() => this.catchUp());
    // A failure belongs to whoever asks for the digest.
    this.reading.catch(() => {});
  }

  private async catchUp(): Promise<void> {
    if (this.isCancelled || this.hashed === this.queued) return;
    const handle = await fs.open(this.file);
    try {
      while (!this.isCancelled && this.hashed < this.queued) {
        const wanted = Math.min(this.buffer.length, this.queued - this.hashed);
        const { bytesRead } = await handle.read(this.buffer, 0, wanted, this.hashed);
        if (bytesRead === 0) throw new Error(`${this.file} was shortened while it was read.`);
        this.hash.update(this.buffer.subarray(0, bytesRead));
        this.hashed += bytesRead;
      }
    } finally {
      await handle.close();
    }
  }
}

export async function hashFile(file: string, algorithm: Algorithm): Promise<string> {
  const { size } = await fs.stat(file);
  return new FileHash(file, algorithm).digest(size);
}
