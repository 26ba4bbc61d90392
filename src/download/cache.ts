import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cacheDirectory } from '../common/cache-directory';
import { writeFileAtomically } from '../common/write-file';
import { Digest } from './digest';
import { readRecord, removeIfEmpty } from './disk';
import { hashFile } from './file-hash';
import { tryLock } from './lock';
import { Remote } from './remote';
import { checkVersion } from './request';

const VERSION = 1;
const ENTRY_NAME = /^image-[0-9a-f]{32}$/;
const DRAFT_PREFIX = 'draft-';
const LOCK_POLL_MS = 100;
const STAT_BLOCK_SIZE = 512;

export interface ImageRecord {
  /** Fit for a log. */
  readonly url: string;
  readonly remote: Remote;
  /**
   * A hash of the URLs, credentials included, for which the server last vouched for this image. Missing
   * once the server has said that it is outdated or gone.
   */
  readonly askedAs?: string;
  /** Of the file as published. */
  readonly published: Digest;
  /** Of the file in the cache, which may have been unpacked. */
  readonly stored: Digest;
}

export interface EntrySummary {
  readonly folder: string;
  /** Missing for an unfinished download. */
  readonly url?: string;
  /** On the disk, where holes take no room. */
  readonly bytes: number;
  readonly lastUsed: Date;
}

export function defaultCache(): string {
  return cacheDirectory('images');
}

export function keyOf(inputs: unknown): string {
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 32);
}

/** One image in the cache. Whoever reads or changes its files holds its lock. */
export class CacheEntry {
  static for(cache: string, inputs: unknown): CacheEntry {
    return new CacheEntry(path.join(cache, `image-${keyOf(inputs)}`));
  }

  /** Other files in the folder are not ours. */
  static all(cache: string): CacheEntry[] {
    const names = fs.existsSync(cache) ? fs.readdirSync(cache) : [];
    return names
      .filter((name) => ENTRY_NAME.test(name))
      .map((name) => new CacheEntry(path.join(cache, name)));
  }

  readonly file: string;
  private readonly recordFile: string;

  private constructor(readonly folder: string) {
    this.file = path.join(folder, 'image');
    this.recordFile = path.join(folder, 'image.json');
  }

  async whileLocked<T>(work: () => Promise<T>, onWait?: () => void): Promise<T> {
    fs.mkdirSync(path.dirname(this.folder), { recursive: true });
    let release = this.tryLock();
    if (!release) onWait?.();
    for (; !release; release = this.tryLock()) await sleep(LOCK_POLL_MS);
    try {
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      return await work();
    } finally {
      removeIfEmpty(this.folder);
      release();
    }
  }

  /** The record of the image, if every byte of it is still as it was stored. */
  async intactRecord(): Promise<ImageRecord | undefined> {
    const record = readRecord<ImageRecord & { version: number }>(this.recordFile);
    if (!record) return undefined;
    checkVersion(record, VERSION, this.recordFile, 'Upgrade, or run `groundwork fetch --prune`.');
    const { algorithm, hex } = record.stored ?? {};
    if (!['sha256', 'sha512'].includes(algorithm) || !fs.existsSync(this.file)) return undefined;
    if ((await hashFile(this.file, algorithm)) !== hex) return undefined;
    fs.utimesSync(this.recordFile, new Date(), new Date());
    return record;
  }

  /**
   * A folder to download into, with what an earlier process left. Its new name keeps that process from
   * publishing it, should it turn out to be only asleep.
   */
  takeDraft(): string {
    const draft = path.join(this.folder, DRAFT_PREFIX + randomUUID());
    const left = fs.readdirSync(this.folder).find((name) => name.startsWith(DRAFT_PREFIX));
    if (left) fs.renameSync(path.join(this.folder, left), draft);
    else fs.mkdirSync(draft);
    return draft;
  }

  /** Read-only, because stacks share it through hard links. */
  store(file: string, record: ImageRecord): ImageRecord {
    fs.rmSync(this.file, { force: true });
    fs.renameSync(file, this.file);
    fs.chmodSync(this.file, 0o444);
    this.keep(record);
    return record;
  }

  keep(record: ImageRecord): void {
    writeFileAtomically(this.recordFile, JSON.stringify({ version: VERSION, ...record }));
  }

  forget(): void {
    fs.rmSync(this.recordFile, { force: true });
  }

  summary(): EntrySummary {
    const stats = ['.', ...fs.readdirSync(this.folder, { recursive: true, encoding: 'utf8' })].flatMap(
      (name) => fs.statSync(path.join(this.folder, name), { throwIfNoEntry: false }) ?? [],
    );
    return {
      folder: this.folder,
      url: readRecord<ImageRecord & { version: number }>(this.recordFile)?.url,
      bytes: stats.reduce(
        (sum, stat) => sum + (stat.isFile() ? Math.min(stat.size, stat.blocks * STAT_BLOCK_SIZE) : 0),
        0,
      ),
      lastUsed: new Date(Math.max(...stats.map(({ mtimeMs }) => mtimeMs))),
    };
  }

  /** Says whether it could, which it cannot while the entry is in use. */
  remove(): boolean {
    const release = this.tryLock();
    if (!release) return false;
    try {
      fs.rmSync(this.folder, { recursive: true, force: true });
      return true;
    } finally {
      release();
    }
  }

  private tryLock(): (() => void) | undefined {
    return tryLock(`${this.folder}.lock`);
  }
}
