import * as path from 'node:path';
import { Token } from 'cdktf';
import { Construct } from 'constructs';
import { errorMessage } from '../../common/errors';
import { ChecksumSource } from '../../download/digest';
import { checkRequest, DownloadRequest, REQUEST_VERSION } from '../../download/request';
import { literalAroundTokens } from '../../cdktf/escape';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { DownloadedImageProps } from './downloaded-image-props';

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

/** Escapes every string in `value` for Terraform. Tokens stay live. */
export function asText(value: unknown): unknown {
  if (typeof value === 'string') return literalAroundTokens(value);
  if (typeof value !== 'object' || value === null || Token.isUnresolved(value)) return value;
  if (Array.isArray(value)) return value.map(asText);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [asText(key), asText(item)]));
}

function seenFromStackFolder(image: Construct, folder: string): string {
  if (Token.isUnresolved(folder) || path.isAbsolute(folder)) return folder;
  return path.relative(stackFolderOf(image), folder).replaceAll(path.sep, '/');
}
