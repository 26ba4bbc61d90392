import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../common/errors';
import { displayUrl } from './url';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 300_000;

/** A server or the network has failed us. Another URL may do better. */
export class TransferError extends UserError {}

/** The server has answered, and will not give us the file. */
export class RefusedError extends TransferError {}

/** The same URL may do better a little later. */
export class TransientError extends TransferError {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** The server no longer has the file: it says so, or it has other bytes than the checksum's. */
export class GoneError extends RefusedError {}

export interface RetryOptions {
  readonly retries: number;
  readonly onNote?: (note: string) => void;
  /** Bytes that will not be needed again. A round that raises them to a new high does not count as a retry. */
  readonly bytesKept?: () => number;
}

/**
 * Tries each URL in turn, then pauses and tries those again whose failure may pass. It fails with a
 * `TransientError` or a `GoneError` only if that holds for all of them.
 */
export async function firstThatWorks<T>(
  urls: URL[],
  { retries, onNote, bytesKept }: RetryOptions,
  attempt: (url: URL) => Promise<T>,
): Promise<T> {
  const failures = new Map<URL, TransferError>();
  let candidates = urls;
  let retried = 0;
  let mostKept = 0;
  for (;;) {
    let retryAfterMs = 0;
    const worthRetrying = [];
    for (const url of candidates) {
      try {
        return await attempt(url);
      } catch (error) {
        if (!(error instanceof TransferError)) throw error;
        failures.set(url, error);
        onNote?.(`${displayUrl(url)}: ${error.message}`);
        if (error instanceof TransientError && error.retryAfterMs <= LONGEST_RETRY_AFTER_MS) {
          worthRetrying.push(url);
          retryAfterMs = Math.max(retryAfterMs, error.retryAfterMs);
        }
      }
    }
    const kept = bytesKept?.() ?? 0;
    if (kept > mostKept) {
      mostKept = kept;
      retried = 0;
    }
    if (worthRetrying.length === 0 || retried >= retries) {
      const lines = [...failures].map(
        ([url, { message }]) => `Cannot download ${displayUrl(url)}: ${message}`,
      );
      const errors = [...failures.values()];
      const Shared = [TransientError, GoneError].find((kind) =>
        errors.every((error) => error instanceof kind),
      );
      throw new (Shared ?? TransferError)(lines.join('\n'));
    }
    const backoffMs = Math.min(FIRST_PAUSE_MS * 2 ** retried++, LONGEST_PAUSE_MS);
    await sleep(Math.max(retryAfterMs, backoffMs * (0.75 + Math.random() / 2)));
    candidates = worthRetrying;
  }
}
