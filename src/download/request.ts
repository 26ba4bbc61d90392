import { UserError } from '../common/errors';
import { ChecksumSource } from './digest';
import { parseHttpUrl } from './url';

export const REQUEST_VERSION = 1;

/** Everything that one download needs. It may hold secrets, so it reaches the runner on standard input. */
export interface DownloadRequest {
  readonly version: number;
  readonly url: string;
  readonly fallbackUrls: string[];
  readonly checksum: ChecksumSource;
  readonly remoteFileName?: string;
  readonly keepCompressed: boolean;
  /** The pattern of the one member to take from an archive. */
  readonly extract?: string;
  readonly headers: Record<string, string>;
  readonly caCertificate?: string;
  readonly maxConnections: number;
  readonly retries: number;
  readonly stallTimeoutSeconds: number;
  /** Absolute, or relative to the stack folder. */
  readonly cacheDirectory?: string;
}

/** What synth leaves in the stack folder for `groundwork fetch`. */
export interface DownloadJob {
  readonly version: number;
  readonly constructPath: string;
  /** Missing when it holds values that only Terraform knows. */
  readonly request?: DownloadRequest;
  /** The request as a Terraform expression. */
  readonly expression: string;
}

export const JOB_PREFIX = 'download-';

export function checkVersion(
  { version }: { version: number },
  known: number,
  what: string,
  remedy: string,
): void {
  if (version !== known) {
    throw new UserError(`${what} has format ${version}, and this release reads format ${known}. ${remedy}`);
  }
}

const RANGES = { maxConnections: [1, 64], retries: [0, 100], stallTimeoutSeconds: [1, 86_400] } as const;
const OWN_HEADERS = /^(?:range|if-range|accept-encoding|content-length|transfer-encoding|connection)$/i;

/** Synth checks the values that are known then, and the runner all of them. */
export function checkRequest(
  request: DownloadRequest,
  isKnown: (value: unknown) => boolean = () => true,
): void {
  const { url, fallbackUrls, headers, caCertificate, remoteFileName, extract } = request;
  if (isKnown(url)) parseHttpUrl(String(url), 'url');
  if (isKnown(fallbackUrls)) {
    if (!Array.isArray(fallbackUrls)) throw new UserError('fallbackUrls must be a list.');
    for (const text of fallbackUrls.filter(isKnown)) parseHttpUrl(String(text), 'A fallback URL');
  }
  if (isKnown(headers)) {
    if (typeof headers !== 'object' || !headers) throw new UserError('headers must be a map.');
    for (const header of Object.entries(headers)) if (header.every(isKnown)) checkHeader(...header);
  }
  for (const option of Object.keys(RANGES) as Array<keyof typeof RANGES>) {
    if (isKnown(request[option])) checkNumber(option, request[option]);
  }
  if (caCertificate && isKnown(caCertificate)) checkCertificate(caCertificate);
  if (remoteFileName === '') throw new UserError('remoteFileName is empty. Give a name, or leave it out.');
  if (extract !== undefined) checkExtract(extract, isKnown(extract));
}

function checkExtract(pattern: string, isKnown: boolean): void {
  if (!isKnown)
    throw new UserError("extract names the file, so it cannot be a token. Give text such as '*.raw'.");
  if (typeof pattern !== 'string' || !/[^/]$/.test(pattern)) {
    throw new UserError(
      `extract must be one file's name or pattern, such as '*.raw', not ${JSON.stringify(pattern)}.`,
    );
  }
}

function checkNumber(option: keyof typeof RANGES, value: number): void {
  const [least, most] = RANGES[option];
  if (!Number.isInteger(value) || value < least || value > most) {
    const found = typeof value === 'string' ? `the text "${value}". Give its variable a type` : value;
    throw new UserError(`${option} must be a whole number from ${least} to ${most}, not ${found}.`);
  }
}

function checkHeader(name: string, value: string): void {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
    // A whole header line may have been given as the name.
    throw new UserError(`The header name that starts with "${/^[\w-]*/.exec(name)?.[0]}" is not valid.`);
  }
  if (OWN_HEADERS.test(name)) throw new UserError(`The download sets the header "${name}" itself.`);
  if (typeof value !== 'string' || /[^\t -~]/.test(value.trim())) {
    throw new UserError(`The value of the header "${name}" must be one line of ASCII text.`);
  }
}

function checkCertificate(text: string): void {
  if (!text.includes('-----BEGIN CERTIFICATE-----')) {
    throw new UserError('caCertificate must be the text of a PEM certificate, not the path of its file.');
  }
}
