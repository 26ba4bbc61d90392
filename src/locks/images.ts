/** Images whose digests `groundwork lock` records. Synth and the command both check them from here. */
import { createHash } from 'node:crypto';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { withoutCredentials } from '../download/credentials';
import { DownloadRequest } from '../download/request';
import { displayUrl } from '../download/url';
import { LockedImage, LockRecord } from './record';

const NOT_LOCKED = defineRule({
  id: 'lock-image-missing',
  severity: 'error',
  summary:
    'An image has `Checksum.locked`, and `groundwork.lock.json` has no digest for it, or one that was not verified with its `publicKey`.',
});

export const LOCK_JOB_PREFIX = 'lock-';
export const LOCK_JOB_VERSION = 1;

/** What locking one image takes. It says nothing of what is locked now. */
export interface ImageToLock {
  readonly constructPath: string;
  readonly url: string;
  readonly sums?: { readonly url: string; readonly fileName: string };
  readonly signatureUrl?: string;
  readonly publicKey?: string;
}

/** What synth leaves in the stack's folder for `groundwork lock`. */
export interface LockJob extends ImageToLock {
  readonly version: number;
  /** Relative to the stack's folder. */
  readonly recordFile: string;
  /** How to download, or a Terraform expression for that if it holds values that only Terraform knows. */
  readonly request: DownloadRequest | string;
}

/**
 * The name of an image's entry, which constructs with the same URLs share. A URL may be secret, so only
 * a digest has the whole of it.
 */
export function imageKey({ url, sums }: ImageToLock): string {
  const identity = [withoutCredentials(url), sums && [withoutCredentials(sums.url), sums.fileName]];
  return `${displayUrl(new URL(url))} #${shortHash(JSON.stringify(identity))}`;
}

/** The same on every checkout, whatever it does to line endings. */
export function publicKeyHash(publicKey: string): string {
  return shortHash(publicKey.replace(/\s/g, ''));
}

/** Whether the entry has all the assurance that the app asks for. */
export function isVerified(entry: LockedImage, { publicKey }: ImageToLock): boolean {
  return publicKey === undefined || entry.publicKeyHash === publicKeyHash(publicKey);
}

export function checkImage(image: ImageToLock, { images }: LockRecord): RuleFinding[] {
  const entry = images.get(imageKey(image));
  if (entry && isVerified(entry, image)) return [];
  const message = entry
    ? `The locked digest of ${image.constructPath} was not verified with its publicKey.`
    : `The image ${image.constructPath} is not locked.`;
  const remedy = 'Run `groundwork lock`, commit groundwork.lock.json, and synthesize again.';
  return [finding(NOT_LOCKED, { subject: image.constructPath, message, remedy })];
}

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}
