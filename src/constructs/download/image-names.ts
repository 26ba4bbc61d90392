import { Token } from 'cdktf';
import { Construct } from 'constructs';
import { CREDENTIALS } from '../../download/credentials';
import { COMPRESSIONS, fileNameOfUrl, handedName, memberRenaming } from '../../download/file-name';
import { DownloadRequest } from '../../download/request';
import { PlainLocal } from '../../cdktf/blocks';
import { asText } from './image-request';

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
    checksum.kind === 'pinned'
      ? `trimprefix(lower(${text}), "${checksum.algorithm}:")`
      : withoutCredentials(text);
  const whole = keepCompressed ? `format("%s packed", ${essence})` : essence;
  const member = extract && `format("%s member %s", ${whole}, "${Buffer.from(extract).toString('hex')}")`;
  const hash = `sha256(${member ?? whole})`;
  return new PlainLocal(image, 'identity', () => revealed(`substr(${hash}, 0, ${IDENTITY_LENGTH})`));
}

/** The name of the file that consumers get. */
export function localFileName(
  image: Construct,
  { url, remoteFileName, keepCompressed, extract }: DownloadRequest,
): string {
  const source = remoteFileName ?? url;
  if (!Token.isUnresolved(source)) {
    const published = remoteFileName ?? fileNameOfUrl(new URL(url));
    return safeName(handedName(published, { extract, keepCompressed }));
  }
  const { address } = new PlainLocal(image, 'name-source', () => asText(source));
  const published = `replace(trimspace(${address}), ${pattern(AROUND_LAST_SEGMENT)}, "")`;
  const unpacked = `replace(${published}, ${pattern(`\\.(?:${COMPRESSIONS.join('|')})$`)}, "")`;
  const whole = keepCompressed ? published : unpacked;
  const handed = extract ? memberName(published, extract, keepCompressed) : whole;
  const safe = `replace(${handed}, ${pattern(UNSAFE_IN_NAME)}, "_")`;
  return new PlainLocal(image, 'name', () => revealed(safe)).fqn;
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

/** What is left of a sensitive URL here is no secret. */
function revealed(expression: string): string {
  return `\${nonsensitive(sensitive(${expression}))}`;
}
