/** Tries, where Terraform runs, a download that a node is about to make. */
import * as fs from 'node:fs/promises';
import * as os from 'node:os';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { contradiction, packingOf } from '../download/content';
import { compressionOf, suffixOf } from '../download/file-name';
import { HttpClient } from '../download/http';
import { obtainImage } from '../download/obtain';
import { checkVersion, DownloadRequest, REQUEST_VERSION } from '../download/request';
import { RefusedError, TransferError } from '../download/retry';
import { displayUrl } from '../download/url';

/** Enough for the signature of an ISO. */
const START_BYTES = 64 * 1024;
const SKIP = 'If only the node can download it, set checkDownload to false.';

export interface DownloadCheck {
  /** It has `remoteFileName`, and keeps the file as it is published. */
  readonly request: DownloadRequest;
  /** Whether it is a container template, which may be packed in any way. */
  readonly isTemplate: boolean;
}

/** Downloads and verifies the whole image, for one that would take the place of another. */
export async function checkWholeDownload(check: DownloadCheck): Promise<void> {
  await checkStartOfDownload(check);
  await obtainImage(check.request, { stackFolder: '.' }).catch((error) => {
    throw error instanceof TransferError ? new UserError(`${error.message}\n${SKIP}`) : error;
  });
}

/**
 * Finds what the node would miss, and what it would report with the whole URL. A server that cannot be
 * reached from here is no fault, since nothing is lost if the node cannot reach it either.
 */
export async function checkStartOfDownload({ request, isTemplate }: DownloadCheck): Promise<void> {
  checkVersion(request, REQUEST_VERSION, 'This request', 'Run synth again.');
  const url = new URL(request.url);
  const name = request.remoteFileName ?? '';
  const client = new HttpClient(request);
  let advice = SKIP;
  try {
    const start = await readStart(client, url);
    if (!isTemplate) refuseUnannouncedPacking(start, name);
    if (request.checksum.kind === 'none') await refuseOtherContent(start, name);
    advice =
      'It serves GET, but the node asks with HEAD first. Give the url to a DownloadedImage, and give that as image.';
    (await client.get(url, { method: 'HEAD', verified: true })).discard();
  } catch (error) {
    if (error instanceof RefusedError)
      throw new UserError(`Cannot download ${displayUrl(url)}: ${error.message} ${advice}`);
    if (!(error instanceof TransferError)) throw error;
  } finally {
    await client.close();
  }
}

async function readStart(client: HttpClient, url: URL): Promise<Buffer> {
  const response = await client.get(url, { range: `bytes=0-${START_BYTES - 1}`, verified: true });
  const chunks: Buffer[] = [];
  let length = 0;
  await response.read((chunk) => {
    chunks.push(Buffer.from(chunk));
    length += chunk.length;
    return length < START_BYTES;
  });
  return Buffer.concat(chunks).subarray(0, START_BYTES);
}

/** The node unpacks only what the name announces, and would store anything else as the disk. */
function refuseUnannouncedPacking(start: Buffer, name: string): void {
  const packing = packingOf(start);
  const isAnnounced = compressionOf(name) !== undefined || suffixOf(name) === 'lzo';
  if (!packing || isAnnounced) return;
  const cure =
    compressionOf(`.${packing}`) || packing === 'lzo'
      ? `Set remoteFileName to "${name}.${packing}", and the node unpacks it.`
      : "Give the url to a DownloadedImage with extract: '*.raw', and give that as image.";
  throw new UserError(`"${name}" would be stored as a disk, but its content is packed (${packing}). ${cure}`);
}

async function refuseOtherContent(start: Buffer, name: string): Promise<void> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'groundwork-'));
  try {
    const file = path.join(folder, 'start');
    await fs.writeFile(file, start);
    const problem = contradiction(file, name);
    if (problem) throw new UserError(problem);
  } finally {
    await fs.rm(folder, { recursive: true });
  }
}
