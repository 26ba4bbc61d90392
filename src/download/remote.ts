import { createHash } from 'node:crypto';
import { withoutCredentials } from './credentials';
import type { Response } from './http';

/** The file on a server, as far as a response tells. */
export interface Remote {
  /** A hash of the URL. */
  readonly source: string;
  readonly size?: number;
  /** Its strong ETag, or else its weak ETag and its date. */
  readonly validator?: string;
}

export function isSameRemote(one: Remote | undefined, other: Remote): boolean {
  return one?.source === other.source && one.size === other.size && one.validator === other.validator;
}

/** Whether equal validators mean equal bytes. A weak ETag says expressly that they do not. */
export function identifiesBytes({ validator }: Remote): boolean {
  return validator !== undefined && !isWeak(validator);
}

export function urlHash(url: URL): string {
  return createHash('sha256').update(withoutCredentials(url.href)).digest('hex');
}

export function remoteOf(url: URL, response: Response): Remote {
  const etag = response.header('etag');
  const parts = etag && !isWeak(etag) ? [etag] : [etag, response.header('last-modified')];
  const length = response.header('content-length');
  return {
    source: urlHash(url),
    size: response.status === 200 && length ? Number(length) : rangeOf(response)?.size,
    validator: parts.filter(Boolean).join(' ') || undefined,
  };
}

/** Where a partial response starts, and the size of the whole file. */
export function rangeOf(response: Response): { start: number; size: number } | undefined {
  const match =
    response.status === 206 && /^bytes (\d+)-\d+\/(\d+)$/.exec(response.header('content-range') ?? '');
  return match ? { start: Number(match[1]), size: Number(match[2]) } : undefined;
}

function isWeak(etag: string): boolean {
  return etag.startsWith('W/');
}
