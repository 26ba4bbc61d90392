/** Images whose digests `groundwork lock` records. Synth and the command both check them from here. */
import { createHash } from 'node:crypto';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { withoutCredentials } from '../download/credentials';
import { Digest } from '../download/digest';
import { DownloadRequest } from '../download/request';
import { GoneError } from '../download/retry';
import { displayUrl } from '../download/url';
import type { LockedImage, LockRecord } from './record';

const NOT_LOCKED = defineRule({
  id: 'lock-image-missing',
  severity: 'error',
  summary:
    'An image has `Checksum.locked`, and `groundwork.lock.json` has no digest for it, or one that was not verified with its `publicKey`.',
});

export const NOT_KEPT = defineRule({
  id: 'lock-image-not-kept',
  severity: 'info',
  summary: 'An image has `keepDeployed`, and is locked to another build than that names.',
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
  /** What `keepDeployed` names. It becomes the first entry, in place of the publisher's current build. */
  readonly deployed?: Digest;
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

/** Whether the entry has all the assurance that the app asks for. A digest in the code needs no signature. */
export function isVerified({ hex, signers }: LockedImage, { publicKey, deployed }: ImageToLock): boolean {
  return (
    publicKey === undefined || hex === deployed?.hex || signers?.[publicKeyHash(publicKey)] !== undefined
  );
}

export function checkImage(image: ImageToLock, { images }: LockRecord): RuleFinding[] {
  const { constructPath: subject, deployed } = image;
  const entry = images.get(imageKey(image));
  if (!entry || !isVerified(entry, image)) {
    const message = entry
      ? `The locked digest of ${subject} was not verified with its publicKey.`
      : `The image ${subject} is not locked.`;
    const remedy = 'Run `groundwork lock`, commit groundwork.lock.json, and synthesize again.';
    return [finding(NOT_LOCKED, { subject, message, remedy })];
  }
  if (!deployed || deployed.hex === entry.hex) return [];
  const message = `${subject} is locked to another build than keepDeployed names, so that one is not kept.`;
  const remedy =
    'After an upgrade, remove keepDeployed. To keep the deployed build instead, delete the entry ' +
    `"${imageKey(image)}" from groundwork.lock.json and run \`groundwork lock\`.`;
  return [finding(NOT_KEPT, { subject, message, remedy })];
}

/** Adds the cure to the failed download of a locked image whose URL no longer has that build. */
export function explainGone(error: unknown): unknown {
  if (!(error instanceof GoneError)) return error;
  return new GoneError(
    `${error.message}\nThe build in groundwork.lock.json is gone from there. Run \`groundwork lock --upgrade\` ` +
      "to move to the publisher's current one, or add a copy of the locked build to fallbackUrls.",
  );
}

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}
