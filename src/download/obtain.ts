import * as fs from 'node:fs';
import * as path from 'node:path';
import { formatSize } from '../common/format-size';
import { CacheEntry, defaultCache, ImageRecord, keyOf } from './cache';
import { withoutCredentials } from './credentials';
import { decompress, requireDecompressor } from './decompress';
import { Digest, parseDigest } from './digest';
import { writingTo } from './disk';
import { Compression, compressionOf, fileNameOfUrl } from './file-name';
import { handOver } from './hand-over';
import type { HttpClient } from './http';
import { PartialFile } from './partial-file';
import { checkRequest, checkVersion, DownloadRequest, REQUEST_VERSION } from './request';
import { firstThatWorks, RetryOptions, TransferError } from './retry';
import { downloadDigest } from './sums-download';
import { isUnchanged, sourceOf, Transfer } from './transfer';
import { displayUrl } from './url';

/** Enough to get past a hiccup, and few enough not to hold up a machine that is offline. */
const RETRIES_WITH_A_CACHED_IMAGE = 2;

export interface ObtainOptions {
  /** What the request's relative paths start from. */
  readonly stackFolder: string;
  /** Where a consumer expects the image. */
  readonly target?: string;
  readonly onProgress?: (received: number, total?: number) => void;
  readonly onNote?: (note: string) => void;
}

export interface Obtained {
  /** In the cache. */
  readonly file: string;
  readonly downloaded: boolean;
}

/** Makes sure that the cache holds the verified and unpacked image, and hands it over if asked to. */
export async function obtainImage(request: DownloadRequest, options: ObtainOptions): Promise<Obtained> {
  checkVersion(request, REQUEST_VERSION, 'This download', 'Run synth again.');
  checkRequest(request);
  return new Download(request, options).obtain();
}

class Download {
  private readonly urls: [URL, ...URL[]];
  private readonly fileName: string;
  private readonly compression?: Compression;
  private readonly pinned?: Digest;
  private readonly askedAs: string;
  private openClient?: HttpClient;

  constructor(
    private readonly request: DownloadRequest,
    private readonly options: ObtainOptions,
  ) {
    const { url, fallbackUrls, checksum } = request;
    this.urls = [new URL(url), ...fallbackUrls.map((text) => new URL(text))];
    this.fileName = request.remoteFileName ?? fileNameOfUrl(this.urls[0]);
    this.compression = request.keepCompressed ? undefined : compressionOf(this.fileName);
    this.pinned = checksum.kind === 'pinned' ? parseDigest(checksum.algorithm, checksum.hex) : undefined;
    this.askedAs = keyOf([url, fallbackUrls, checksum]);
  }

  /** A pinned image in the cache needs none, whatever the proxy settings. */
  private get client(): HttpClient {
    const http = require('./http') as typeof import('./http');
    return (this.openClient ??= new http.HttpClient(this.request));
  }

  async obtain(): Promise<Obtained> {
    const { stackFolder, target, onNote } = this.options;
    const cache = path.resolve(stackFolder, this.request.cacheDirectory || path.resolve(defaultCache()));
    const entry = CacheEntry.for(cache, this.cacheInputs());
    const work = async () => {
      const downloaded = await this.bringUpToDate(entry);
      if (target) await handOver(entry.file, path.resolve(stackFolder, target));
      return { file: entry.file, downloaded };
    };
    const onWait = () => onNote?.('Waiting for another process that has the same image in hand.');
    return writingTo(cache, () => entry.whileLocked(work, onWait)).finally(() => this.openClient?.close());
  }

  /** All that can change the bytes. A pinned checksum leaves only the unpacking. */
  private cacheInputs(): unknown {
    if (this.pinned) return [this.pinned.algorithm, this.pinned.hex, this.compression];
    const { checksum, headers } = this.request;
    const sums = checksum.kind === 'sums' && [
      withoutCredentials(checksum.url),
      checksum.fileName ?? this.fileName,
    ];
    return [this.urls.map(sourceOf), sums, Object.entries(headers).sort(), this.compression];
  }

  private async bringUpToDate(entry: CacheEntry): Promise<boolean> {
    const cached = await entry.intactRecord();
    if (cached && this.pinned) return false;
    const retries = Math.min(this.request.retries, cached ? RETRIES_WITH_A_CACHED_IMAGE : Infinity);
    const retrying = { retries, onNote: this.options.onNote };
    let expected: Digest | undefined;
    try {
      expected = this.pinned ?? (await this.publishedDigest(retrying));
      if (cached && (await this.isCurrent(cached, expected, retrying))) {
        entry.keep({ ...cached, askedAs: this.askedAs });
        return false;
      }
    } catch (error) {
      // What looks like a credential may select the file, as the token of a share link does.
      if (cached?.askedAs !== this.askedAs || !(error instanceof TransferError)) throw error;
      this.options.onNote?.('The server cannot say whether the image has changed. Using the cached one.');
      return false;
    }
    await this.download(entry, expected);
    return true;
  }

  private async isCurrent(
    { published, remote }: ImageRecord,
    expected: Digest | undefined,
    retrying: RetryOptions,
  ): Promise<boolean> {
    if (expected) return expected.hex === published?.hex;
    const url = this.urls.find((candidate) => sourceOf(candidate) === remote?.source);
    return url !== undefined && firstThatWorks([url], retrying, () => isUnchanged(this.client, url, remote));
  }

  private async publishedDigest(retrying: RetryOptions): Promise<Digest | undefined> {
    const { checksum } = this.request;
    if (checksum.kind !== 'sums') return undefined;
    return downloadDigest(this.client, checksum.url, checksum.fileName ?? this.fileName, retrying);
  }

  private async download(entry: CacheEntry, expected?: Digest): Promise<void> {
    if (this.compression) requireDecompressor(this.compression);
    const draft = entry.takeDraft();
    const file = new PartialFile(draft, expected?.algorithm ?? 'sha256', expected !== undefined);
    try {
      const record = await this.fetchVerified(file, expected).finally(() => file.close());
      if (!this.compression) return entry.store(file.path, { ...record, stored: record.published });
      this.options.onNote?.(`Unpacking ${this.fileName}.`);
      const unpacked = path.join(draft, 'unpacked');
      const hex = await decompress(this.compression, file.path, unpacked);
      entry.store(unpacked, { ...record, stored: { algorithm: 'sha256', hex } });
    } finally {
      const canResume = file.remote !== undefined && file.gaps.length > 0;
      if (!canResume) fs.rmSync(draft, { recursive: true, force: true });
    }
  }

  /** Async, so that the caller also closes the file if the client cannot be set up. */
  private async fetchVerified(file: PartialFile, expected?: Digest): Promise<Omit<ImageRecord, 'stored'>> {
    const { maxConnections, retries } = this.request;
    const { onProgress, onNote } = this.options;
    const verified = expected !== undefined;
    const transfer = new Transfer(this.client, file, {
      fileName: this.fileName,
      verified,
      maxConnections,
      onProgress,
    });

    const attempt = async (url: URL): Promise<Omit<ImageRecord, 'stored'>> => {
      const resumed = file.remote?.source === sourceOf(url) && file.received > 0;
      const remote = await transfer.from(url);
      const published: Digest = { algorithm: expected?.algorithm ?? 'sha256', hex: await file.digest() };
      if (!expected || expected.hex === published.hex)
        return { url: displayUrl(url), remote, published, askedAs: this.askedAs };
      const size = formatSize(file.received);
      file.clear();
      // The earlier part may be what is wrong.
      if (resumed) return attempt(url);
      throw new TransferError(
        `its checksum does not match. Expected ${expected.algorithm} ${expected.hex}, but the ${size} ` +
          `that arrived have ${published.hex}.` +
          (this.compression ? ' The checksum must be that of the compressed file.' : ''),
      );
    };
    const bytesKept = () => (file.remote ? file.received : 0);
    return firstThatWorks(this.urls, { retries, onNote, bytesKept }, attempt);
  }
}
