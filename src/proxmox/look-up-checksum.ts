import { buffer } from 'node:stream/consumers';
import { errorMessage, UserError } from '../common/errors';
import { Digest } from '../download/digest';
import { HttpClient } from '../download/http';
import { checkVersion, DownloadRequest, REQUEST_VERSION } from '../download/request';
import { firstThatWorks } from '../download/retry';
import { findDigest } from '../download/sums-file';
import { parseHttpUrl } from '../download/url';

const MAX_MEBIBYTES = 16;

/** Downloads the sums file at the request's URL, and finds `remoteFileName` in it. */
export async function lookUpChecksum(request: DownloadRequest): Promise<Digest> {
  checkVersion(request, REQUEST_VERSION, 'This request', 'Run synth again.');
  const client = new HttpClient(request);
  try {
    const urls = [parseHttpUrl(request.url, "The checksum file's URL")];
    const sums = await firstThatWorks(urls, request, async (url) =>
      buffer(limited((await client.get(url)).chunks())),
    );
    return findDigest(sums.toString(), request.remoteFileName ?? '');
  } catch (error) {
    throw new UserError(`${errorMessage(error)}\nTo plan without the checksum file, pin the checksum.`);
  } finally {
    await client.close();
  }
}

async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > MAX_MEBIBYTES * 1024 * 1024)
      throw new UserError(`The checksum file exceeds ${MAX_MEBIBYTES} MiB.`);
    yield chunk;
  }
}
