import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { UserError } from '../../common/errors';
import { Snapshot, SnapshotOptions, takeSnapshot } from '../../sync/source/take-snapshot';
import { folderSource } from '../../sync/source/scan';
import { StackFiles } from '../../cdktf/stack-files';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { requireKnown } from './options';

export type SourceOptions = SnapshotOptions & { exclude: string[] };

export interface Source extends Snapshot {
  /** Relative to the stack folder. */
  readonly folder: string;
  readonly absoluteFolder: string;
  /** Stands for the listing in the configuration. */
  readonly listingReference: string;
}

const stagedByStack = new WeakMap<TerraformStack, Map<string, Source>>();

/** Copies a local folder into the stack folder, once for all constructs that read it alike. */
export function stagedSource(scope: Construct, source: string, options: SourceOptions): Source {
  requireKnown('source', [source]);
  const root = path.resolve(source);
  if (!source || !fs.statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`source "${source}" is not a folder. It is looked for from ${process.cwd()}.`);
  }
  const stack = TerraformStack.of(scope);
  const staged = stagedByStack.get(stack) ?? new Map<string, Source>();
  stagedByStack.set(stack, staged);
  const name = `tree-${hash('sha256', JSON.stringify([path.relative('', root), options])).slice(0, 12)}`;
  if (staged.has(name)) return staged.get(name)!;

  // Staged right away, so that the hash and the copy come from one reading.
  const folder = StackFiles.of(scope).add(name, () => {});
  const absoluteFolder = path.join(stackFolderOf(scope), folder);
  try {
    const summary = takeSnapshot(
      folderSource(root, options.exclude, App.of(scope).outdir),
      options,
      absoluteFolder,
    );
    const listingReference = StackFiles.of(scope).addLongText(name, summary.listing);
    staged.set(name, { ...summary, folder, absoluteFolder, listingReference });
  } catch (error) {
    throw error instanceof UserError ? new UserError(`In source "${source}", ${error.message}`) : error;
  }
  return staged.get(name)!;
}
