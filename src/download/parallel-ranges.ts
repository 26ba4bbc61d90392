import { MIB } from './disk';
import type { Response } from './http';
import { Gap, PartialFile } from './partial-file';
import { TransferError, TransientError } from './retry';

/** Below this, another request costs more than it gains. */
const SMALLEST_PIECE = MIB;
/** A connection lags if, in one such period, it brings a small share of the best one's bytes, or next to none. */
const PERIOD_MS = 2000;
const LAGGING_SHARE = 1 / 16;
const LAGGING_BYTES = 2048;

/** The server answered a range with something else than that range of the same file. */
export class RangeRefused extends TransientError {}

export interface RangeOptions {
  readonly maxConnections: number;
  /** Resolves with a response that starts at `start`. `end` is exclusive. */
  readonly request: (start: number, end: number, signal: AbortSignal) => Promise<Response>;
  readonly onProgress: () => void;
}

class Connection {
  readonly abort = new AbortController();
  /** Missing until the server has answered. */
  response?: Response;
  received = 0;
  /** Missing until the first period has begun. */
  receivedBeforePeriod?: number;
  isLagging = false;

  constructor(public gap: Gap) {}

  get periodBytes(): number {
    return this.received - (this.receivedBeforePeriod ?? 0);
  }
}

/**
 * Fills the gaps of a file over several connections.
 *
 * Each request reaches up to the next bytes that another connection is known to be reading, and a
 * connection reads on into the next gap unless another one has been answered for it. So every missing byte
 * is always within an open response, and the download finishes even if the server refuses all further
 * requests, as it does once a signed URL has expired.
 */
export class ParallelRanges {
  private readonly connections = new Set<Connection>();
  private readonly failures: unknown[] = [];
  /** Shrinks with each connection that gets nowhere, as some servers allow only a few. */
  private allowed: number;
  private bestPeriodBytes = 0;
  private finish = () => {};

  constructor(
    private readonly file: PartialFile,
    private readonly options: RangeOptions,
  ) {
    this.allowed = options.maxConnections;
  }

  /** `first` starts at the first gap, and reaches to the end of the file. */
  async fill(first: Response): Promise<void> {
    const watch = setInterval(() => this.endPeriod(), PERIOD_MS);
    await new Promise<void>((resolve) => {
      this.finish = resolve;
      this.open(this.file.gaps[0]!, first);
      this.assignWork();
    });
    clearInterval(watch);

    const fatal = this.failures.find(isFatal);
    if (fatal) throw fatal;
    if (this.file.gaps.length === 0) return;
    const transient = this.failures.find((error) => error instanceof TransientError);
    // The first request was served, so a refusal now is most likely a redirect's signature running out.
    throw transient ?? new TransientError((this.failures[0] as Error).message);
  }

  private assignWork(): void {
    if (this.file.gaps.length === 0 || this.failures.some(isFatal)) {
      for (const connection of this.connections) this.close(connection);
    } else {
      while (this.connections.size < this.allowed) {
        const gap = this.nextGap();
        if (!gap) break;
        this.open(gap);
      }
    }
    if (this.connections.size === 0) this.finish();
  }

  /** One that nobody works on, or only a lagging connection, or else the second half of the largest. */
  private nextGap(): Gap | undefined {
    const { gaps } = this.file;
    const neglected = gaps.find((gap) => this.connectionsOf(gap).every(({ isLagging }) => isLagging));
    if (neglected) return neglected;
    const largest = gaps.reduce((one, other) => (lengthOf(other) > lengthOf(one) ? other : one));
    return lengthOf(largest) > 2 * SMALLEST_PIECE ? this.file.halve(largest) : undefined;
  }

  private open(gap: Gap, response?: Response): void {
    const connection = new Connection(gap);
    this.connections.add(connection);
    void this.download(connection, response)
      .catch((error) => {
        // Closing a connection makes it fail, which says nothing about the server.
        if (!this.connections.has(connection)) return;
        this.failures.push(error);
        if (connection.received >= SMALLEST_PIECE) return;
        // When the last connection gets nowhere, the next try is the caller's, after a pause.
        this.allowed = this.connections.size > 1 ? this.allowed - 1 : 0;
      })
      .finally(() => {
        this.close(connection);
        this.assignWork();
      });
  }

  private async download(connection: Connection, opened?: Response): Promise<void> {
    let position = connection.gap.start;
    const response =
      opened ?? (await this.options.request(position, this.reachOf(connection.gap), connection.abort.signal));
    if (!this.connections.has(connection)) return response.discard();
    connection.response = response;
    this.takeOver(connection, connection.gap);

    await response.read((chunk) => {
      const chunkStart = position;
      position += chunk.length;
      // A lagging connection may have moved the gap's start while this one was being opened.
      while (this.connections.has(connection) && connection.gap.start < position) {
        const { gap } = connection;
        const bytes = chunk.subarray(gap.start - chunkStart, gap.end - chunkStart);
        this.file.fill(gap, bytes);
        connection.received += bytes.length;
        this.options.onProgress();
        if (lengthOf(gap) > 0) break;
        // A replacement that is still being opened has nothing left to read.
        this.takeOver(connection, gap);
        const next = this.unreadGapAfter(gap);
        if (!next) return false;
        this.takeOver(connection, next);
      }
      return this.connections.has(connection);
    });
    if (connection.received === 0) throw new TransientError('the server sent an empty range.');
  }

  /** Makes `connection` the only one for `gap`. One that lagged is not replaced again, so that this ends. */
  private takeOver(connection: Connection, gap: Gap): void {
    connection.gap = gap;
    for (const other of this.connectionsOf(gap)) {
      if (other === connection) continue;
      if (other.isLagging) this.allowed--;
      this.close(other);
    }
  }

  private close(connection: Connection): void {
    this.connections.delete(connection);
    this.bestPeriodBytes = Math.max(this.bestPeriodBytes, connection.periodBytes);
    if (connection.response) connection.response.discard();
    else connection.abort.abort();
  }

  private endPeriod(): void {
    const periodBytes = [...this.connections].map((connection) => connection.periodBytes);
    this.bestPeriodBytes = Math.max(this.bestPeriodBytes, ...periodBytes);
    const least = Math.max(this.bestPeriodBytes * LAGGING_SHARE, LAGGING_BYTES);
    for (const connection of this.connections) {
      connection.isLagging = connection.receivedBeforePeriod !== undefined && connection.periodBytes < least;
      connection.receivedBeforePeriod = connection.received;
    }
    this.assignWork();
  }

  /** The end of the stretch of missing bytes that a connection for `gap` may have to read. */
  private reachOf(gap: Gap): number {
    const next = this.unreadGapAfter(gap);
    return next ? this.reachOf(next) : gap.end;
  }

  private unreadGapAfter({ end }: Gap): Gap | undefined {
    const next = this.file.gaps.find(({ start }) => start === end);
    return next && !this.connectionsOf(next).some(({ response }) => response) ? next : undefined;
  }

  private connectionsOf(gap: Gap): Connection[] {
    return [...this.connections].filter((connection) => connection.gap === gap);
  }
}

function lengthOf({ start, end }: Gap): number {
  return end - start;
}

function isFatal(error: unknown): boolean {
  return error instanceof RangeRefused || !(error instanceof TransferError);
}
