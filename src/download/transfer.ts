import { compressionOf } from './file-name';
import type { HttpClient, Response } from './http';
import { ParallelRanges, RangeRefused } from './parallel-ranges';
import { Gap, PartialFile } from './partial-file';
import { identifiesBytes, isSameRemote, rangeOf, Remote, remoteOf, urlHash } from './remote';
import { TransferError, TransientError } from './retry';

/** What login pages and the errors of APIs come as. */
const DOCUMENT_TYPE = /^[^;]*[/+]x?(html|xml|json)\s*(?:;|$)/i;
const DOCUMENT_NAME = /\.(?:x?html?|xml|ovf|json|ign)$/i;

export interface TransferOptions {
  readonly fileName: string;
  /** Whether a checksum will judge the result. */
  readonly verified: boolean;
  readonly maxConnections: number;
  readonly onProgress?: (received: number, total?: number) => void;
}

/** Fills a partial file from a URL, over several connections where the server allows. */
export class Transfer {
  /** URLs whose ranges cannot be trusted to fit together. */
  private readonly wholeOnly = new Set<URL>();

  constructor(
    private readonly client: HttpClient,
    private readonly file: PartialFile,
    private readonly options: TransferOptions,
  ) {}

  /** One attempt. It continues from what has arrived, unless the remote file has changed. */
  async from(url: URL): Promise<Remote> {
    const { file } = this;
    const ranged = !this.wholeOnly.has(url);
    const start = (ranged && file.remote?.source === urlHash(url) && file.gaps[0]?.start) || 0;
    const range = ranged ? `bytes=${start}-` : undefined;
    const response = await this.client.get(url, { range, verified: this.options.verified });
    const remote = remoteOf(url, response);
    try {
      const fits = response.status === 206 && rangeOf(response)?.start === start && remote.size !== undefined;
      if (response.status === 200 || (fits && start === 0 && !isSameRemote(file.remote, remote))) {
        this.refuseDoubtful(response, remote);
        file.begin(remote, fits && (this.options.verified || identifiesBytes(remote)));
      } else if (!fits || !isSameRemote(file.remote, remote)) {
        throw new RangeRefused('the server did not send the range that was asked for.');
      }
      await (file.remote ? this.inRanges(url, response, remote) : this.whole(response, remote));
      return remote;
    } catch (error) {
      response.discard();
      if (!(error instanceof RangeRefused)) {
        if (error instanceof TransferError) file.save();
        throw error;
      }
      // A file that changed since the last attempt says nothing against the server's ranges.
      if (start === 0 || isSameRemote(file.remote, remote)) this.wholeOnly.add(url);
      file.clear();
      return this.from(url);
    }
  }

  /** Without a checksum, these signs are all that tells an image from an error page or half a file. */
  private refuseDoubtful(response: Response, { size }: Remote): void {
    const { verified, fileName } = this.options;
    if (verified) return;
    const document = DOCUMENT_TYPE.exec(response.header('content-type') ?? '')?.[1]?.toLowerCase();
    if (document && !DOCUMENT_NAME.test(fileName)) {
      throw new TransferError(
        `the server sent ${document === 'html' ? 'a web page' : `a message in ${document.toUpperCase()}`}, ` +
          'not the file. Does it want a login? If that is the file, give a checksum.',
      );
    }
    if (size === undefined && !response.header('transfer-encoding')) {
      throw new TransferError('the server does not say how long the file is. Give a checksum.');
    }
    const encoding = response.header('content-encoding') ?? 'identity';
    if (encoding !== 'identity' && !compressionOf(fileName)) {
      throw new TransferError(`the server sent it in the encoding "${encoding}", which was not asked for.`);
    }
  }

  private async whole(response: Response, { size }: Remote): Promise<void> {
    const [gap] = this.file.gaps as [Gap];
    await response.read((chunk) => {
      if (gap.start < gap.end) this.file.fill(gap, chunk.subarray(0, gap.end - gap.start));
      this.options.onProgress?.(this.file.received, size);
      return true;
    });
    if (gap.start < gap.end && gap.end !== Infinity) {
      const Failure = response.status === 206 ? RangeRefused : TransientError;
      throw new Failure('the server sent less than the whole file.');
    }
    if (this.file.received === 0) throw new TransferError('the server sent an empty file.');
  }

  private inRanges(url: URL, first: Response, remote: Remote): Promise<void> {
    const { maxConnections, verified } = this.options;
    const request = async (start: number, end: number, signal: AbortSignal) => {
      const range = `bytes=${start}-${end - 1}`;
      const response = await this.client.get(url, { range, from: first.url, verified, signal });
      if (rangeOf(response)?.start === start && isSameRemote(remote, remoteOf(url, response)))
        return response;
      response.discard();
      throw new RangeRefused('the file changed during its download.');
    };
    const onProgress = () => this.options.onProgress?.(this.file.received, remote.size);
    return new ParallelRanges(this.file, { maxConnections, request, onProgress }).fill(first);
  }
}

/** Asks for one byte, to learn whether the file is still the one that was downloaded. */
export async function isUnchanged(client: HttpClient, url: URL, known: Remote): Promise<boolean> {
  const response = await client.get(url, { range: 'bytes=0-0' });
  response.discard();
  return known.validator !== undefined && isSameRemote(known, remoteOf(url, response));
}
