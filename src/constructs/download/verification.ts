import * as path from 'node:path';
import { Token } from 'cdktf';
import { Construct } from 'constructs';
import { PlainLocal, PlainResource } from '../../cdktf/blocks';
import { asText, literal } from '../../cdktf/escape';
import { StackFiles } from '../../cdktf/stack-files';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { recordedPath } from '../../common/synth-record';
import { ChecksumSource, Digest, HEX_LENGTHS } from '../../download/digest';
import { fileNameOfUrl } from '../../download/file-name';
import { DownloadRequest } from '../../download/request';
import { reportAtSynth } from '../../findings/synth-checks';
import { readCommittedRecord } from '../../locks/committed';
import {
  checkImage,
  imageKey,
  ImageToLock,
  LOCK_JOB_PREFIX,
  LOCK_JOB_VERSION,
  LockJob,
} from '../../locks/images';
import { RECORD_FILE } from '../../locks/record';
import { LockedChecksumOptions } from './checksum';
import { DownloadedImageProps } from './downloaded-image-props';
import { holdsTokens, requestOf } from './image-request';

/** Stands in while an image is not locked, so that synth gets as far as its error. No file has it. */
const NOT_LOCKED: Digest = { algorithm: 'sha256', hex: '0'.repeat(HEX_LENGTHS.sha256) };

type LockedOptions = LockedChecksumOptions & { readonly deployed?: Digest };

export interface Verification {
  /** A locked checksum has become a pinned one. */
  readonly source: ChecksumSource;
  readonly isLocked: boolean;
  /** The digest is the one that `keepDeployed` names. The image must keep the identity that it had without. */
  readonly keepsDeployed: boolean;
}

/** What the checksum of an image's construct comes to. Call it once for each construct. */
export function verificationOf(image: Construct, props: DownloadedImageProps): Verification {
  const { _source: declared, _deployed: deployed } = props.checksum ?? {};
  if (!declared) {
    throw new Error(
      `${image.node.path} needs a checksum, such as Checksum.sha256(hex), Checksum.locked() or Checksum.none().`,
    );
  }
  const isLocked = declared.kind === 'locked';
  const digest = isLocked
    ? lockedDigest(image, { ...declared, deployed }, requestOf(image, props))
    : undefined;
  const { algorithm, hex } = digest ?? NOT_LOCKED;
  const source: ChecksumSource = isLocked ? { kind: 'pinned', algorithm, hex } : declared;
  const keepsDeployed = source.kind === 'pinned' && source.hex === deployed?.hex;
  if (keepsDeployed) rememberKeptDigest(image, source.hex);
  return { source, isLocked, keepsDeployed };
}

/** A new digest in both the checksum and `keepDeployed` would plan nothing, and leave the old image deployed. */
function rememberKeptDigest(image: Construct, hex: string): void {
  const kept: PlainResource = new PlainResource(image, 'kept-digest', 'terraform_data', () => {
    const error_message = literal(
      `keepDeployed of ${image.node.path} names another build than it did before. To move to that build, ` +
        'remove the call. If the earlier digest was a mistake, apply once with ' +
        `TF_CLI_ARGS_apply=-replace=${kept.address} in the environment.`,
    );
    const postcondition = [{ condition: `\${self.input == "${hex}"}`, error_message }];
    return { input: hex, lifecycle: { ignore_changes: ['input'], postcondition } };
  });
}

/** Reads the project's record, and leaves `groundwork lock` what it needs to write that. */
function lockedDigest(
  image: Construct,
  options: LockedOptions,
  request: DownloadRequest,
): Digest | undefined {
  const toLock = imageToLock(image, options, request);
  const recordFile = path.resolve(RECORD_FILE);
  const requestLocal = new PlainLocal(image, 'lock-request', () => asText(request));
  StackFiles.of(image).addJson(`${LOCK_JOB_PREFIX}${requestLocal.friendlyUniqueId}.json`, (): LockJob => ({
    ...toLock,
    version: LOCK_JOB_VERSION,
    recordFile: recordedPath(stackFolderOf(image), recordFile),
    request: holdsTokens(request) ? requestLocal.address : request,
  }));

  const record = readCommittedRecord(recordFile);
  reportAtSynth(image, () => (Array.isArray(record) ? record : checkImage(toLock, record)));
  return Array.isArray(record) ? undefined : record.images.get(imageKey(toLock));
}

function imageToLock(
  image: Construct,
  options: LockedOptions,
  { url, remoteFileName }: DownloadRequest,
): ImageToLock {
  if (Token.isUnresolved(url) || Token.isUnresolved(remoteFileName)) {
    throw new Error(
      `${image.node.path}: synth looks a locked image up by its url and remoteFileName, so neither can be a ` +
        'token. Put credentials in headers, or pin the digest with Checksum.sha256.',
    );
  }
  const { sumsUrl, signatureUrl, publicKey, deployed } = options;
  const fileName = options.fileName ?? remoteFileName ?? fileNameOfUrl(new URL(url));
  const sums = sumsUrl === undefined ? undefined : { url: sumsUrl, fileName };
  return { constructPath: image.node.path, url, sums, signatureUrl, publicKey, deployed };
}
