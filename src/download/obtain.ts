import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { formatSize } from '../common/format-size';
import { CacheEntry, defaultCache, ImageRecord, keyOf } from './cache';
import { contradiction, isPacked, refusePacked } from './content';
import { withoutCredentials } from './credentials';
import { Digest, parseDigest } from './digest';
import { writingTo } from './disk';
import { compressionOf, fileNameOfUrl, handedName, withoutCompression } from './file-name';
import { handOver } from './hand-over';
import type { HttpClient } from './http';
import { PartialFile } from './partial-file';
import { urlHash } from './remote';
import { checkRequest, checkVersion, DownloadRequest, REQUEST_VERSION } from './request';
import { firstThatWorks, GoneError, RetryOptions, TransferError, TransientError } from './retry';
import { downloadDigest } from './sums-download';
import { isUnchanged, Transfer } from './transfer';
import { requireDecompressor } from './unpack/decompress';
import { unpack, Unpacking } from './unpack/unpack';
import { displayUrl } from './url';

/** Enough to get past a hiccup, and few enough not to hold up a machine that is offline. */
const RETRIES_WITH_A_CACHED_IMAGE = 2;
/**
 * Counts the revisions of what may be cached without a checksum. The first could join ranges of two
 * versions of a file, so such an image is not used until the server has vouched for it anew.
 */
const UNVERIFIED_RULES = 2;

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
  /** Of the file as published, before it was unpacked. */
  readonly published: Digest;
}

/** Makes sure that the cache holds the verified and unpacked image, and hands it over if asked to. */
export async function obtainImage(request: DownloadRequest, options: ObtainOptions): Promise<Obtained> {
  return new Download(request, options).obtain();
}

/**
 * Downloads what the URL has now, whatever the request's checksum and the cache say, to learn its SHA-256.
 * The image stays in the cache for a request that pins this digest.
 */
export async function pinImage(
  request: DownloadRequest,
  options: Omit<ObtainOptions, 'target'>,
): Promise<Obtained> {
  return new Download({ ...request, checksum: { kind: 'none' } }, options).pin();
}

class Download {
  private readonly urls: [URL, ...URL[]];
  private readonly fileName: string;
  private readonly unpacking: Unpacking;
  /** The name that says what the image should be, once it is unpacked. */
  private readonly imageName: string;
  private readonly pinned?: Digest;
  private readonly askedAs: string;
  private openClient?: HttpClient;

  constructor(
    private readonly request: DownloadRequest,
    private readonly options: ObtainOptions,
  ) {
    checkVersion(request, REQUEST_VERSION, 'This download', 'Run synth again.');
    checkRequest(request);
    const { url, fallbackUrls, checksum, extract, keepCompressed } = request;
    this.urls = [new URL(url), ...fallbackUrls.map((text) => new URL(text))];
    this.fileName = request.remoteFileName ?? fileNameOfUrl(this.urls[0]);
    const packedName = handedName(this.fileName, { extract, keepCompressed: true });
    this.unpacking = {
      extract,
      compression: keepCompressed ? undefined : compressionOf(extract ?? this.fileName),
    };
    this.imageName = this.unpacking.compression ? withoutCompression(packedName) : packedName;
    this.pinned = checksum.kind === 'pinned' ? parseDigest(checksum.algorithm, checksum.hex) : undefined;
    this.askedAs = keyOf([
      url,
      fallbackUrls,
      checksum,
      ...(checksum.kind === 'none' ? [UNVERIFIED_RULES] : []),
    ]);
  }

  /** Loaded late: a pinned image in the cache needs no HTTP library, and no valid proxy settings. */
  private get client(): HttpClient {
    const http = require('./http') as typeof import('./http');
    return (this.openClient ??= new http.HttpClient(this.request));
  }

  obtain(): Promise<Obtained> {
    const { stackFolder, target } = this.options;
    return this.withEntry(async (entry) => {
      const cached = await this.usableRecord(entry);
      const record = await this.bringUpToDate(entry, cached);
      this.checkImage(entry.file);
      if (target) await handOver(entry.file, path.resolve(stackFolder, target));
      return { file: entry.file, downloaded: record !== cached, published: record.published };
    });
  }

  pin(): Promise<Obtained> {
    return this.withEntry(async (unpinned) => {
      const record = await this.download(unpinned);
      this.checkImage(unpinned.file);
      const { published } = record;
      const pinned = new Download(
        { ...this.request, checksum: { kind: 'pinned', ...published } },
        this.options,
      );
      return pinned.withEntry(async (entry) => {
        entry.store(unpinned.file, record);
        unpinned.forget();
        return { file: entry.file, downloaded: true, published };
      });
    });
  }

  private withEntry<T>(work: (entry: CacheEntry) => Promise<T>): Promise<T> {
    const { stackFolder, onNote } = this.options;
    const cache = path.resolve(stackFolder, this.request.cacheDirectory || path.resolve(defaultCache()));
    const entry = CacheEntry.for(cache, this.cacheInputs());
    const onWait = () => onNote?.('Waiting for another process that has the same image in hand.');
    return writingTo(cache, () => entry.whileLocked(() => work(entry), onWait)).finally(() =>
      this.openClient?.close(),
    );
  }

  /** Runs at every use, since one cache entry serves any name, and an earlier release may have filled it. */
  private checkImage(file: string): void {
    const { keepCompressed, extract } = this.request;
    if (!keepCompressed) refusePacked(file, this.imageName, extract !== undefined);
    const problem = this.contradictionIn(file, this.imageName);
    if (problem) throw new UserError(problem);
  }

  /** All that can change the bytes. A pinned checksum leaves only the unpacking. */
  private cacheInputs(): unknown {
    const { compression, extract } = this.unpacking;
    const unpacking = extract ? [compression, extract] : compression;
    if (this.pinned) return [this.pinned.algorithm, this.pinned.hex, unpacking];
    const { checksum, headers } = this.request;
    const sums = checksum.kind === 'sums' && [
      withoutCredentials(checksum.url),
      checksum.fileName ?? this.fileName,
    ];
    return [this.urls.map(urlHash), sums, Object.entries(headers).sort(), unpacking];
  }

  /** An image that is not what its name says is downloaded again, as the server may have mended it. */
  private async usableRecord(entry: CacheEntry): Promise<ImageRecord | undefined> {
    const record = await entry.intactRecord();
    return record && !this.contradictionIn(entry.file, this.imageName) ? record : undefined;
  }

  /** A checksum is the user's word that the bytes are right, whatever their name. */
  private contradictionIn(file: string, name: string): string | undefined {
    return this.request.checksum.kind === 'none' ? contradiction(file, name) : undefined;
  }

  /** Returns `cached` itself if that is still good. */
  private async bringUpToDate(entry: CacheEntry, cached?: ImageRecord): Promise<ImageRecord> {
    if (cached && this.pinned) return cached;
    const retries = Math.min(this.request.retries, cached ? RETRIES_WITH_A_CACHED_IMAGE : Infinity);
    const retrying = { retries, onNote: this.options.onNote };
    let expected: Digest | undefined;
    let isCurrent = false;
    try {
      expected = this.pinned ?? (await this.publishedDigest(retrying));
      isCurrent = cached !== undefined && (await this.isCurrent(cached, expected, retrying));
    } catch (error) {
      if (!(error instanceof TransientError)) {
        if (cached?.askedAs === this.askedAs) entry.keep({ ...cached, askedAs: undefined });
        throw error;
      }
      // What looks like a credential may select the file, as the token of a share link does.
      if (cached?.askedAs !== this.askedAs) throw error;
      this.options.onNote?.('The server cannot say whether the image has changed. Using the cached one.');
      return cached;
    }
    if (cached) entry.keep({ ...cached, askedAs: isCurrent ? this.askedAs : undefined });
    return cached && isCurrent ? cached : this.download(entry, expected);
  }

  private async isCurrent(
    { published, remote }: ImageRecord,
    expected: Digest | undefined,
    retrying: RetryOptions,
  ): Promise<boolean> {
    if (expected) return expected.hex === published?.hex;
    const url = this.urls.find((candidate) => urlHash(candidate) === remote?.source);
    if (!url) return false;
    return firstThatWorks([url], retrying, () => isUnchanged(this.client, url, remote)).catch((error) => {
      const isRefusal = error instanceof TransferError && !(error instanceof TransientError);
      // A file that one mirror has lost may be on the others.
      if (isRefusal && this.urls.length > 1) return false;
      throw error;
    });
  }

  private async publishedDigest(retrying: RetryOptions): Promise<Digest | undefined> {
    const { checksum } = this.request;
    if (checksum.kind !== 'sums') return undefined;
    return downloadDigest(this.client, checksum.url, checksum.fileName ?? this.fileName, {
      ...retrying,
      imageUrl: this.urls[0],
    });
  }

  private async download(entry: CacheEntry, expected?: Digest): Promise<ImageRecord> {
    const { compression, extract } = this.unpacking;
    // A missing program should show now, and not after a long download.
    for (const needed of [compression, extract && compressionOf(this.fileName)]) {
      if (needed) requireDecompressor(needed);
    }
    const draft = entry.takeDraft();
    const file = new PartialFile(draft, expected?.algorithm ?? 'sha256', expected !== undefined);
    try {
      const fetched = await this.fetchVerified(file, expected).finally(() => file.close());
      if (!compression && !extract) return entry.store(file.path, { ...fetched, stored: fetched.published });
      this.options.onNote?.(`Unpacking ${this.fileName}.`);
      const unpacked = path.join(draft, 'unpacked');
      const hex = await unpack(file.path, this.unpacking, unpacked);
      return entry.store(unpacked, { ...fetched, stored: { algorithm: 'sha256', hex } });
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
    const isUnpacked = this.unpacking.compression ?? this.unpacking.extract;
    const transfer = new Transfer(this.client, file, {
      fileName: this.fileName,
      verified,
      maxConnections,
      onProgress,
    });

    const attempt = async (url: URL): Promise<Omit<ImageRecord, 'stored'>> => {
      const resumed = file.remote?.source === urlHash(url) && file.received > 0;
      const remote = await transfer.from(url);
      const published: Digest = { algorithm: expected?.algorithm ?? 'sha256', hex: await file.digest() };
      // A packed download is left to the later checks, which name the option that unpacks it.
      const problem = isPacked(file.path) ? undefined : this.contradictionIn(file.path, this.fileName);
      if (problem) {
        file.clear();
        throw new TransferError(problem);
      }
      if (!expected || expected.hex === published.hex) {
        return { url: displayUrl(url), remote, published, askedAs: this.askedAs };
      }
      const size = formatSize(file.received);
      file.clear();
      // The earlier part may be what is wrong.
      if (resumed) return attempt(url);
      throw new GoneError(
        `its checksum does not match. Expected ${expected.algorithm} ${expected.hex}, but the ${size} ` +
          `that arrived have ${published.hex}.` +
          (isUnpacked ? ' The checksum must be that of the file as published, before it is unpacked.' : ''),
      );
    };
    const bytesKept = () => (file.remote ? file.received : 0);
    return firstThatWorks(this.urls, { retries, onNote, bytesKept }, attempt);
  }
}
