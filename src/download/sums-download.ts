import { UserError } from '../common/errors';
import { formatSize } from '../common/format-size';
import { Digest } from './digest';
import { MIB } from './disk';
import { HttpClient } from './http';
import { firstThatWorks, RetryOptions } from './retry';
import { findDigest } from './sums-file';
import { displayUrl, parseHttpUrl } from './url';

const LARGEST_SUMS_FILE = 16 * MIB;

/** Downloads a publisher's sums file and finds `fileName` in it. */
export async function downloadDigest(
  client: HttpClient,
  sumsUrl: string,
  fileName: string,
  options: RetryOptions,
): Promise<Digest> {
  const text = await firstThatWorks(
    [parseHttpUrl(sumsUrl, "The checksum file's URL")],
    options,
    async (url) => {
      const chunks = [];
      let length = 0;
      for await (const chunk of (await client.get(url)).chunks()) {
        chunks.push(chunk);
        length += chunk.length;
        if (length > LARGEST_SUMS_FILE) {
          throw new UserError(
            `${displayUrl(url)} is no checksum file: it exceeds ${formatSize(LARGEST_SUMS_FILE)}.`,
          );
        }
      }
      return Buffer.concat(chunks).toString();
    },
  );
  return findDigest(text, fileName);
}
