import { errorMessage } from '../common/errors';
import { Digest } from '../download/digest';
import { HttpClient } from '../download/http';
import { checkVersion, DownloadRequest, REQUEST_VERSION } from '../download/request';
import { downloadDigest } from '../download/sums-download';
import { UNAVAILABLE_HEX } from './unavailable-checksum';

/**
 * Downloads the sums file at the request's URL, and finds `remoteFileName` in it. A failure is a result,
 * because it must not stop a plan that needs no download.
 */
export async function lookUpChecksum(request: DownloadRequest): Promise<Digest & { problem: string }> {
  checkVersion(request, REQUEST_VERSION, 'This request', 'Run synth again.');
  const client = new HttpClient(request);
  try {
    return {
      ...(await downloadDigest(client, request.url, request.remoteFileName ?? '', request)),
      problem: '',
    };
  } catch (error) {
    return { algorithm: 'sha256', hex: UNAVAILABLE_HEX, problem: errorMessage(error) };
  } finally {
    await client.close();
  }
}
