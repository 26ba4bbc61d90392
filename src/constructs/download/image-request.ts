import * as path from 'node:path';
import { Token } from 'cdktf';
import { Construct } from 'constructs';
import { didYouMean } from '../../common/did-you-mean';
import { errorMessage } from '../../common/errors';
import { ChecksumSource } from '../../download/digest';
import { checkRequest, DownloadRequest, REQUEST_VERSION } from '../../download/request';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { DownloadedImageProps } from './downloaded-image-props';

const OPTION_TYPES: Record<keyof DownloadedImageProps, string> = {
  url: 'string',
  checksum: 'object',
  fallbackUrls: 'list',
  remoteFileName: 'string',
  keepCompressed: 'boolean',
  extract: 'string',
  headers: 'object',
  caCertificate: 'string',
  maxConnections: 'number',
  retries: 'number',
  stallTimeoutSeconds: 'number',
  cacheDirectory: 'string',
  alwaysDownload: 'boolean',
  dependsOn: 'list',
};

/** Refuses what the types rule out, for programs that no compiler has checked. */
export function checkOptions(image: Construct, props: DownloadedImageProps): void {
  const refusal = (problem: string) => new Error(`${image.node.path}: ${problem}`);
  if (typeof props !== 'object' || !props?.url) {
    throw refusal(
      "DownloadedImage needs a url and a checksum, as in { url: 'https://...', checksum: Checksum.locked() }.",
    );
  }
  for (const [name, type] of Object.entries(OPTION_TYPES)) {
    const value = props[name as keyof DownloadedImageProps] ?? undefined;
    const found = Array.isArray(value) ? 'list' : typeof value;
    // `verificationOf` explains a checksum.
    if (value === undefined || found === type || name === 'checksum') continue;
    if (!Token.isUnresolved(value)) throw refusal(`${name} must be of the type ${type}, not ${found}.`);
    if (type === 'boolean') throw refusal(`${name} is read at synth. Give true or false, not a token.`);
  }
  // Other keys may come from an object that was spread in, so only a likely slip is refused.
  for (const name of Object.keys(props).filter((key) => !(key in OPTION_TYPES))) {
    const hint = didYouMean(name, Object.keys(OPTION_TYPES));
    if (hint) throw refusal(`DownloadedImage has no option "${name}".${hint}`);
  }
}

/** The options with their defaults. All that is not a token is checked. */
export function requestOf(
  image: Construct,
  props: Omit<DownloadedImageProps, 'checksum'>,
  checksum: ChecksumSource = { kind: 'none' },
): DownloadRequest {
  const request: DownloadRequest = {
    version: REQUEST_VERSION,
    url: props.url,
    fallbackUrls: props.fallbackUrls ?? [],
    checksum,
    remoteFileName: props.remoteFileName,
    keepCompressed: props.keepCompressed ?? false,
    extract: props.extract,
    headers: props.headers ?? {},
    caCertificate: props.caCertificate,
    maxConnections: props.maxConnections ?? 8,
    retries: props.retries ?? 5,
    stallTimeoutSeconds: props.stallTimeoutSeconds ?? 60,
    cacheDirectory: props.cacheDirectory && seenFromStackFolder(image, props.cacheDirectory),
  };
  try {
    checkRequest(request, (value) => !Token.isUnresolved(value));
  } catch (error) {
    throw new Error(`${image.node.path}: ${errorMessage(error)}`);
  }
  return request;
}

export function holdsTokens(value: unknown): boolean {
  if (Token.isUnresolved(value)) return true;
  return typeof value === 'object' && value !== null && Object.entries(value).flat().some(holdsTokens);
}

function seenFromStackFolder(image: Construct, folder: string): string {
  if (Token.isUnresolved(folder) || path.isAbsolute(folder)) return folder;
  return path.relative(stackFolderOf(image), folder).replaceAll(path.sep, '/');
}
