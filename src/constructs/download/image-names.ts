import { Token } from 'cdktf';
import { Construct } from 'constructs';
import { PlainLocal } from '../../cdktf/blocks';
import { asText, unmarked } from '../../cdktf/escape';
import { resolveTokens } from '../../cdktf/hcl-output';
import { CREDENTIALS } from '../../download/credentials';
import { Algorithm } from '../../download/digest';
import {
  compressionOf,
  COMPRESSIONS,
  fileNameOfUrl,
  handedName,
  LONG_SUFFIXES,
  memberRenaming,
} from '../../download/file-name';
import { DownloadRequest } from '../../download/request';
import { referencesIn, templatesIn } from './expressions';
import { FileDigest, Unpacking } from './file-uses';

export const IDENTITY_LENGTH = 32;

/** What not every file system takes in a name, and the names that are none. */
const UNSAFE_IN_NAME = '[^\\w.+@=,~-]|^\\.*$';
/** All of a URL but the end of its path. A host is never taken for that, as it may follow a password. */
const AROUND_LAST_SEGMENT = '[?#].*|^(?:\\w+://[^/?#]*)?(?:[^?#]*/)?';

/**
 * A local with the hash that tells this image from others. Terraform computes it, so that a value gives
 * the same identity as a literal and as a token. A change to it replaces users' images.
 */
export function identityLocal(
  image: Construct,
  { checksum, url, keepCompressed, extract }: DownloadRequest,
): PlainLocal {
  const origin = new PlainLocal(image, 'origin', () =>
    asText(checksum.kind === 'pinned' ? checksum.hex : url),
  );
  const text = `trimspace(${origin.address})`;
  const essence =
    checksum.kind === 'pinned' ? bareDigest(text, checksum.algorithm) : withoutCredentials(text);
  const whole = keepCompressed ? `format("%s packed", ${essence})` : essence;
  const member = extract && `format("%s member %s", ${whole}, "${Buffer.from(extract).toString('hex')}")`;
  return new PlainLocal(image, 'identity', () => shortHash(member ?? whole));
}

/** The name of the file that resources get, and how the published name has it unpacked. */
export function namesOf(
  image: Construct,
  request: DownloadRequest,
): { fileName: string; unpacking: Unpacking } {
  const { url, remoteFileName, keepCompressed, extract, checksum } = request;
  const unpacking = (compression: string, isKnownAtPlan: () => boolean): Unpacking => {
    const text = keepCompressed || extract ? '""' : compression;
    return { hash: new PlainLocal(image, 'unpacking', () => shortHash(text)), isKnownAtPlan };
  };
  const known = publishedName(request);
  if (known !== undefined) {
    return {
      fileName: safeName(handedName(known, { extract, keepCompressed })),
      unpacking: unpacking(`"${compressionOf(known) ?? ''}"`, () => true),
    };
  }

  const source = new PlainLocal(image, 'name-source', () => asText(remoteFileName ?? url));
  const published = `replace(trimspace(${source.address}), ${pattern(AROUND_LAST_SEGMENT)}, "")`;
  const unpacked = `replace(${published}, ${pattern(`\\.(?:${COMPRESSIONS.join('|')})$`)}, "")`;
  const whole = keepCompressed ? published : unpacked;
  const handed = extract ? memberName(published, extract, keepCompressed) : whole;
  const safe = `replace(${handed}, ${pattern(UNSAFE_IN_NAME)}, "_")`;
  // A URL that is signed anew in every apply must not replace an image whose digest is pinned.
  const isKnownAtPlan = () =>
    checksum.kind !== 'pinned' ||
    referencesIn(templatesIn(resolveTokens(image, remoteFileName ?? url))).every(([root]) => root === 'var');
  return {
    fileName: new PlainLocal(image, 'name', () => unmarked(`\${${safe}}`)).fqn,
    unpacking: unpacking(compressionIn(published), isKnownAtPlan),
  };
}

/** The pinned digest, if resources get the file just as it is published. */
export function digestOfLocalFile(image: Construct, request: DownloadRequest): FileDigest | undefined {
  const { checksum, keepCompressed, extract } = request;
  const name = publishedName(request);
  const isAsPublished = !extract && (keepCompressed || (name !== undefined && !compressionOf(name)));
  if (checksum.kind !== 'pinned' || !isAsPublished) return undefined;
  const { address } = new PlainLocal(image, 'digest', () => asText(checksum.hex));
  return { algorithm: checksum.algorithm, hex: bareDigest(`trimspace(${address})`, checksum.algorithm) };
}

/** Nothing if only Terraform knows it. */
function publishedName({ url, remoteFileName }: DownloadRequest): string | undefined {
  return Token.isUnresolved(remoteFileName ?? url)
    ? undefined
    : (remoteFileName ?? fileNameOfUrl(new URL(url)));
}

/** The steps of `compressionOf`, as a Terraform expression. */
function compressionIn(name: string): string {
  const bySuffix = [...COMPRESSIONS.map((suffix) => [suffix, suffix]), ...Object.entries(LONG_SUFFIXES)];
  const table = bySuffix.map(([suffix, compression]) => `${suffix} = "${compression}"`).join(', ');
  return `lookup({ ${table} }, lower(replace(${name}, ${pattern('^[^.]*$|^.*\\.')}, "")), "")`;
}

function bareDigest(text: string, algorithm: Algorithm): string {
  return `trimprefix(lower(${text}), "${algorithm}:")`;
}

/** The hash of a sensitive URL, less its credentials, is no secret. */
function shortHash(expression: string): string {
  return unmarked(`\${substr(sha256(${expression}), 0, ${IDENTITY_LENGTH})}`);
}

/** The steps of `handedName` for an archive, as a Terraform expression. */
function memberName(published: string, extract: string, keepCompressed: boolean): string {
  const { remove, append } = memberRenaming(extract, keepCompressed);
  return `format("%s%s", replace(${published}, ${pattern(remove)}, ""), "${append && safeName(append)}")`;
}

function safeName(name: string): string {
  return name.replace(new RegExp(UNSAFE_IN_NAME, 'g'), '_');
}

/** The steps of the function of the same name in the download folder, as a Terraform expression. */
function withoutCredentials(url: string): string {
  const isAzure = `replace(${url}, ${pattern(CREDENTIALS.azureSignature)}, "") != ${url}`;
  const parameters = `${isAzure} ? ${pattern(CREDENTIALS.azureParameters)} : ${pattern(CREDENTIALS.parameters)}`;
  const anonymous = `replace(${url}, ${pattern(CREDENTIALS.userAndPassword)}, "$1")`;
  return `replace(replace(${anonymous}, ${parameters}, ""), "?", "&")`;
}

function pattern(source: string): string {
  return JSON.stringify(`/(?i)${source}/`);
}
