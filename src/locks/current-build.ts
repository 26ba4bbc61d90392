/** Asks a publisher which build an image's URL has now. */
import { Digest } from '../download/digest';
import { HttpClient } from '../download/http';
import { ObtainOptions, pinImage } from '../download/obtain';
import { DownloadRequest } from '../download/request';
import { downloadSmallFile } from '../download/sums-download';
import { findDigest } from '../download/sums-file';
import { ImageToLock } from './images';
import { Keyring } from './openpgp';

export interface Build extends Digest {
  /** The fingerprint of the key that vouches for it, if the image has a `publicKey`. */
  readonly signer?: string;
}

export async function currentBuild(
  image: ImageToLock,
  request: DownloadRequest,
  options: ObtainOptions,
): Promise<Build> {
  const { sums, signatureUrl, publicKey } = image;
  const keyring = publicKey === undefined ? undefined : await Keyring.read(publicKey);
  const client = new HttpClient(request);
  const download = (url: string) => downloadSmallFile(client, new URL(url), { retries: request.retries });
  try {
    const signature = signatureUrl === undefined ? undefined : await download(signatureUrl);
    if (sums) {
      const { text, signer } = await readSums(await download(sums.url), keyring, signature);
      return { ...findDigest(text, sums.fileName, new URL(image.url)), signer };
    }
    if (!keyring || !signature) return (await pinImage(request, options)).published;
    const { file, published } = await pinImage(
      { ...request, keepCompressed: true, extract: undefined },
      options,
    );
    return { ...published, signer: await keyring.verifyFile(file, signature) };
  } finally {
    await client.close();
  }
}

async function readSums(
  file: Buffer,
  keyring?: Keyring,
  signature?: Buffer,
): Promise<{ text: string; signer?: string }> {
  if (keyring && !signature) return keyring.verifyClearSigned(file);
  return { text: file.toString(), signer: signature && (await keyring?.verifyBytes(file, signature)) };
}
