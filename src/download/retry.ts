import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../common/errors';
import { displayUrl } from './url';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 300_000;

/** A server or the network has failed us. Another URL may do better. */
export class TransferError extends UserError {}

/** The same URL may do better a little later. */
export class TransientError extends TransferError {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export interface RetryOptions {
  readonly retries: number;
  readonly onNote?: (note: string) => void;
  /** Bytes that will not be needed again. A round that sets a record does not count as a retry. */
  readonly bytesKept?: () => number;
}

/** Tries each URL in turn, then pauses and tries those again whose failure may pass. */
export async function firstThatWorks<T>(
  urls: URL[],
  { retries, onNote, bytesKept }: RetryOptions,
  attempt: (url: URL) => Promise<T>,
): Promise<T> {
  const failures = new Map<URL, TransferError>();
  let [candidates, retried, record] = [urls, 0, 0];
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
    if (kept > record) [record, retried] = [kept, 0];
    if (worthRetrying.length === 0 || retried >= retries) {
      const lines = [...failures].map(
        ([url, { message }]) => `Cannot download ${displayUrl(url)}: ${message}`,
      );
      throw new TransferError(lines.join('\n'));
    }
    const backoffMs = Math.min(FIRST_PAUSE_MS * 2 ** retried++, LONGEST_PAUSE_MS);
    await sleep(Math.max(retryAfterMs, backoffMs * (0.75 + Math.random() / 2)));
    candidates = worthRetrying;
  }
}
