import { errorMessage, UserError } from '../common/errors';
import { Digest } from '../download/digest';
import { HttpClient } from '../download/http';
import { checkVersion, DownloadRequest, REQUEST_VERSION } from '../download/request';
import { downloadDigest } from '../download/sums-download';

/** Downloads the sums file at the request's URL, and finds `remoteFileName` in it. */
export async function lookUpChecksum(request: DownloadRequest): Promise<Digest> {
  checkVersion(request, REQUEST_VERSION, 'This request', 'Run synth again.');
  const client = new HttpClient(request);
  try {
    return await downloadDigest(client, request.url, request.remoteFileName ?? '', request);
  } catch (error) {
    throw new UserError(`${errorMessage(error)}\nTo plan without the checksum file, pin the checksum.`);
  } finally {
    await client.close();
  }
}
