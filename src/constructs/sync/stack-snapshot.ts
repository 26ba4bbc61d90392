import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { StackFiles } from '../../cdktf/stack-files';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { stateOf } from '../../cdktf/state';
import { UserError } from '../../common/errors';
import { Source } from '../../sync/source/scan';
import { Snapshot, SnapshotOptions, takeSnapshot } from '../../sync/source/take-snapshot';
import { requireKnown } from './options';

export interface StackSnapshot extends Snapshot {
  /** From the stack folder, where Terraform runs. */
  readonly relativeFolder: string;
  /** Stands for the listing in the configuration. */
  readonly listingReference: string;
}

/**
 * Copies a source into the stack folder, once for all constructs that read it alike. That happens right away,
 * so that the hash and the copy come from one reading.
 */
export function snapshotInStack(scope: Construct, source: Source, options: SnapshotOptions): StackSnapshot {
  const snapshots = stateOf(TerraformStack.of(scope), 'snapshots', () => new Map<string, StackSnapshot>());
  const name = `tree-${hash('sha256', JSON.stringify([source.path, source.selection, options])).slice(0, 12)}`;
  if (snapshots.has(name)) return snapshots.get(name)!;

  const files = StackFiles.of(scope);
  const relativeFolder = files.add(name, () => {});
  try {
    const snapshot = takeSnapshot(source, options, path.join(stackFolderOf(scope), relativeFolder));
    snapshots.set(name, {
      ...snapshot,
      relativeFolder,
      listingReference: files.addLongText(name, snapshot.listing),
    });
  } catch (error) {
    throw error instanceof UserError ? new UserError(`In source "${source.path}", ${error.message}`) : error;
  }
  return snapshots.get(name)!;
}

/** Returns the path from the working directory, which is the same on each machine that has the project. */
export function checkedSourcePath(source: string, kind: 'file' | 'folder'): string {
  requireKnown('source', [source]);
  const stat = fs.existsSync(source) ? fs.statSync(source) : undefined;
  if (kind === 'file' ? stat?.isFile() : stat?.isDirectory()) return path.relative('', source) || '.';
  let cure = `It is looked for from ${process.cwd()}.`;
  if (stat?.isFile()) cure = 'Sync one file with SyncedFile.';
  if (stat?.isDirectory()) cure = 'Sync a folder with SyncedDirectory.';
  throw new UserError(`source "${source}" is not a ${kind}. ${cure}`);
}
