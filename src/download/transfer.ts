import { createHash } from 'node:crypto';
import { withoutCredentials } from './credentials';
import { MIB } from './disk';
import { compressionOf } from './file-name';
import { HttpClient, Response } from './http';
import { Gap, isSameRemote, PartialFile, Remote } from './partial-file';
import { TransferError, TransientError } from './retry';

/** Below this, another request costs more than it gains. */
const SMALLEST_PIECE = 2 * MIB;
/** The hash follows the first unfinished piece, so it must not be left far behind. */
const LARGEST_PIECE = 32 * MIB;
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

/** The server answered a range with something else than that range of the same file. */
class RangeRefused extends TransientError {}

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
    const start = (ranged && file.remote?.source === sourceOf(url) && file.gaps[0]?.start) || 0;
    const range = ranged ? `bytes=${start}-` : undefined;
    const response = await this.client.get(url, { range, verified: this.options.verified });
    const remote = remoteOf(url, response);
    try {
      const fits = response.status === 206 && rangeOf(response)?.start === start && remote.size !== undefined;
      if (response.status === 200 || (fits && start === 0 && !isSameRemote(file.remote, remote))) {
        this.refuseDoubtful(response, remote);
        file.begin(remote, fits && (this.options.verified || remote.validator !== undefined));
      } else if (!fits || !isSameRemote(file.remote, remote)) {
        throw new RangeRefused('the server did not send the range that was asked for.');
      }
      await (file.remote ? this.inPieces(url, response, remote) : this.whole(response));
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

  private async whole(response: Response): Promise<void> {
    const [gap] = this.file.gaps as [Gap];
    await this.receive(response, gap);
    if (gap.start < gap.end && gap.end !== Infinity) {
      const Failure = response.status === 206 ? RangeRefused : TransientError;
      throw new Failure('the server sent less than the whole file.');
    }
    if (this.file.received === 0) throw new TransferError('the server sent an empty file.');
  }

  private async inPieces(url: URL, first: Response, remote: Remote): Promise<void> {
    const { maxConnections, verified } = this.options;
    const claimed = new Set<Gap>();
    const failures: unknown[] = [];
    const isFatal = (error: unknown) => error instanceof RangeRefused || !(error instanceof TransferError);

    const claim = () => {
      const free = this.file.gaps.filter((gap) => !claimed.has(gap));
      if (!free[0] || failures.some(isFatal)) return undefined;
      // Pieces shrink towards the end, so that all connections finish together.
      const share = free.reduce((sum, { start, end }) => sum + end - start, 0) / (2 * maxConnections);
      const length = Math.min(Math.max(Math.ceil(share), SMALLEST_PIECE), LARGEST_PIECE);
      if (maxConnections > 1) this.file.split(free[0], length);
      claimed.add(free[0]);
      return free[0];
    };
    const request = async ({ start, end }: Gap) => {
      const range = `bytes=${start}-${end - 1}`;
      const response = await this.client.get(url, { range, from: first.url, verified });
      if (rangeOf(response)?.start === start && isSameRemote(remote, remoteOf(url, response)))
        return response;
      response.discard();
      throw new RangeRefused('the file changed during its download.');
    };
    // A connection that gets nowhere leaves its work to the others, as some servers allow only a few.
    const work = async (opened?: Response) => {
      for (let gap = claim(); gap; gap = claim(), opened = undefined) {
        const before = gap.start;
        try {
          await this.receive(opened ?? (await request(gap)), gap);
          if (gap.start === before) throw new TransientError('the server sent an empty range.');
        } catch (error) {
          failures.push(error);
          if (gap.start - before < SMALLEST_PIECE / 2) return;
        } finally {
          claimed.delete(gap);
        }
      }
    };

    await Promise.all(Array.from({ length: maxConnections }, (_, index) => work(index ? undefined : first)));
    if (this.file.gaps.length === 0 && !failures.some(isFatal)) return;
    const failure = failures.find(isFatal) ?? failures.find((error) => error instanceof TransientError);
    // The first request was served, so a refusal now is most likely a redirect's signature running out.
    throw failure ?? new TransientError((failures[0] as Error).message);
  }

  private receive(response: Response, gap: Gap): Promise<void> {
    const size = sizeOf(response);
    const endsWithGap = (rangeOf(response)?.end ?? gap.end) <= gap.end;
    return response.read((chunk) => {
      if (gap.start < gap.end) this.file.fill(gap, chunk.subarray(0, gap.end - gap.start));
      this.options.onProgress?.(this.file.received, size);
      // Reading to the end keeps the connection for the next piece.
      return gap.start < gap.end || endsWithGap;
    });
  }
}

/** Asks for one byte, to learn whether the file is still the one that was downloaded. */
export async function isUnchanged(client: HttpClient, url: URL, known: Remote): Promise<boolean> {
  const response = await client.get(url, { range: 'bytes=0-0' });
  response.discard();
  return known.validator !== undefined && isSameRemote(known, remoteOf(url, response));
}

export function sourceOf(url: URL): string {
  return createHash('sha256').update(withoutCredentials(url.href)).digest('hex');
}

function remoteOf(url: URL, response: Response): Remote {
  const etag = response.header('etag');
  const validator = etag && !etag.startsWith('W/') ? etag : response.header('last-modified');
  return { source: sourceOf(url), size: sizeOf(response), validator };
}

function sizeOf(response: Response): number | undefined {
  const length = response.header('content-length');
  return response.status === 200 && length ? Number(length) : rangeOf(response)?.size;
}

function rangeOf(response: Response): (Gap & { size: number }) | undefined {
  const match =
    response.status === 206 && /^bytes (\d+)-(\d+)\/(\d+)$/.exec(response.header('content-range') ?? '');
  return match ? { start: Number(match[1]), end: Number(match[2]) + 1, size: Number(match[3]) } : undefined;
}
