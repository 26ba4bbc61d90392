import { UserError } from '../common/errors';
import { formatSize } from '../common/format-size';
import { Digest } from './digest';
import { MIB } from './disk';
import type { HttpClient } from './http';
import { firstThatWorks, RetryOptions } from './retry';
import { findDigest } from './sums-file';
import { displayUrl, parseHttpUrl } from './url';

const LARGEST_SMALL_FILE = 16 * MIB;

export interface DigestOptions extends RetryOptions {
  /** Its path tells apart the lines of files that have the same name in different folders. */
  readonly imageUrl?: URL;
}

/** Downloads a publisher's sums file and finds `fileName` in it. */
export async function downloadDigest(
  client: HttpClient,
  sumsUrl: string,
  fileName: string,
  options: DigestOptions,
): Promise<Digest> {
  const sums = await downloadSmallFile(client, parseHttpUrl(sumsUrl, "The checksum file's URL"), options);
  return findDigest(sums.toString(), fileName, options.imageUrl);
}

/** Downloads a sums file or its signature into memory. */
export function downloadSmallFile(client: HttpClient, url: URL, options: RetryOptions): Promise<Buffer> {
  return firstThatWorks([url], options, async () => {
    const chunks = [];
    let length = 0;
    for await (const chunk of (await client.get(url)).chunks()) {
      chunks.push(chunk);
      length += chunk.length;
      if (length > LARGEST_SMALL_FILE) {
        throw new UserError(
          `${displayUrl(url)} is no checksum file: it exceeds ${formatSize(LARGEST_SMALL_FILE)}.`,
        );
      }
    }
    return Buffer.concat(chunks);
  });
}
