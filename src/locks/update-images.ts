/** `groundwork lock`: brings the images in groundwork.lock.json up to what the stacks need. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { RuleFinding } from '../common/finding';
import { stackFolders } from '../common/stack-folders';
import { EngineOptions, evaluateInStack } from '../common/terraform-values';
import { Digest } from '../download/digest';
import { jobsIn } from '../download/jobs';
import { ProgressBar } from '../download/progress-bar';
import { DownloadRequest } from '../download/request';
import { readCommittedRecord, writeCommitted } from './committed';
import type { Build } from './current-build';
import {
  checkImage,
  imageKey,
  isVerified,
  LOCK_JOB_PREFIX,
  LOCK_JOB_VERSION,
  LockJob,
  publicKeyHash,
} from './images';
import { formatRecord, LockedImage } from './record';
import { Selection } from './update';

export type StagedImage = LockJob & { readonly stackFolder: string };

export interface ImageUpdateOptions extends EngineOptions {
  /** All images, or those with these construct paths. */
  readonly upgrade: Selection;
}

export interface ImageUpdate {
  readonly written: string[];
  /** The digest that each image had before, by its construct's path, where that has changed. */
  readonly previous: Map<string, Digest>;
  /** What could not be done. The rest is done all the same. */
  readonly failures: string[];
}

export interface ImageStatus {
  readonly image: StagedImage;
  readonly entry?: LockedImage;
  readonly findings: RuleFinding[];
}

/** The images with a locked checksum in the last synth. */
export function readImages(outdir: string): StagedImage[] {
  if (!fs.existsSync(path.join(outdir, 'manifest.json'))) return [];
  return stackFolders(outdir, []).flatMap((folder) =>
    jobsIn<LockJob>(folder, LOCK_JOB_PREFIX, LOCK_JOB_VERSION),
  );
}

/** Needs no network. */
export function checkImages(images: StagedImage[]): ImageStatus[] {
  return [...groupedBy(images, recordFileOf)].flatMap(([file, users]) => {
    const record = readCommittedRecord(file);
    return users.map((image) =>
      Array.isArray(record)
        ? { image, findings: record }
        : { image, entry: record.images.get(imageKey(image)), findings: checkImage(image, record) },
    );
  });
}

/** Entries that no image uses stay, since an app may declare other stacks on other days. */
export async function updateImages(images: StagedImage[], options: ImageUpdateOptions): Promise<ImageUpdate> {
  const update: ImageUpdate = { written: [], previous: new Map(), failures: [] };
  for (const [file, all] of groupedBy(images, recordFileOf)) {
    const record = readCommittedRecord(file);
    // The check that follows says what is wrong with it.
    if (Array.isArray(record)) continue;
    const before = formatRecord(record);
    for (const [key, users] of groupedBy(all, imageKey)) {
      const locked = record.images.get(key);
      try {
        const entry = await updatedEntry(locked, users, options);
        record.images.set(key, entry);
        if (locked && locked.hex !== entry.hex) {
          for (const { constructPath } of users) update.previous.set(constructPath, locked);
        }
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        update.failures.push(
          `Cannot lock ${users.map(({ constructPath }) => constructPath).join(', ')}. ${error.message}`,
        );
      }
    }
    const after = formatRecord(record);
    if (after === before) continue;
    writeCommitted(file, after);
    update.written.push(file);
  }
  return update;
}

/** The entry that the constructs `users` share. Only an upgrade changes a digest. */
async function updatedEntry(
  locked: LockedImage | undefined,
  users: StagedImage[],
  options: ImageUpdateOptions,
): Promise<LockedImage> {
  const { upgrade } = options;
  const upgrades =
    typeof upgrade === 'boolean'
      ? upgrade
      : users.some(({ constructPath }) => upgrade.includes(constructPath));
  const kept = upgrades ? undefined : (locked ?? users.find(({ deployed }) => deployed)?.deployed);
  if (kept && users.every((image) => isVerified(kept, image))) return kept;

  const signed = new Map(
    users.flatMap((image) => (image.publicKey ? [[publicKeyHash(image.publicKey), image] as const] : [])),
  );
  const builds: Build[] = [];
  for (const image of signed.size > 0 ? signed.values() : users.slice(0, 1))
    builds.push(await askPublisher(image, options));
  const { algorithm, hex } = kept ?? builds[0]!;
  if (builds.some((build) => build.hex !== hex)) {
    throw new UserError(
      'The publisher no longer signs the locked build, so that cannot be verified with publicKey. ' +
        'Run `groundwork lock --upgrade` to move to the current build.',
    );
  }
  if (signed.size === 0) return { algorithm, hex };
  const signers = [...signed.keys()].map((hash, index) => [hash, builds[index]!.signer!]);
  return { algorithm, hex, signers: Object.fromEntries(signers.sort()) };
}

async function askPublisher(image: StagedImage, options: EngineOptions): Promise<Build> {
  // Loaded late, so that locking providers does not wait for the HTTP and OpenPGP libraries.
  const { currentBuild } = require('./current-build') as typeof import('./current-build');
  const { stackFolder, constructPath } = image;
  const request =
    typeof image.request === 'string'
      ? evaluateInStack<DownloadRequest>(stackFolder, image.request, options)
      : image.request;
  if (!request) {
    throw new UserError(
      'Its options hold a variable without a value, an ephemeral one, or a value that only an apply knows. ' +
        'Set the variable as TF_VAR_NAME in the environment, or pin the digest with Checksum.sha256.',
    );
  }
  const bar = new ProgressBar(constructPath, process.stderr);
  try {
    return await currentBuild(image, request, {
      stackFolder,
      onProgress: (received, total) => bar.update(received, total),
      onNote: (note) => bar.note(note),
    });
  } finally {
    bar.clear();
  }
}

function recordFileOf({ stackFolder, recordFile }: StagedImage): string {
  return path.resolve(stackFolder, recordFile);
}

function groupedBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}
