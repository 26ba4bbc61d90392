import { randomBytes } from 'node:crypto';
import type { Rollback } from '../activate';
import { forPaths, pathsOf } from '../shell';
import { changedPaths } from './changes';
import { Claim, Host } from './claim';
import { Placed, Undo } from './manifest';
import { Placement } from './place';
import { restoreScript } from './restore-script';
import { mayGive } from './stage';

export const FORGET_UNDO = 'remove_tree "$claim/rollback"\nremove_tree "$claim/undo"';

/** The name that the copies of release 0.1.0 get among ours. */
const OLD_COPIES = 'old';

export interface FileRollback extends Rollback {
  /** To be recorded before the placement starts. */
  readonly added: Undo[];
}

/**
 * Copies what a placement will replace, and works out how to return to it. What an interrupted sync has recorded
 * is kept, so that a rollback returns to the last files that passed their check. Resolves to nothing if there
 * is nothing to undo.
 */
export async function prepareRollback(claim: Claim, placement: Placement): Promise<FileRollback | undefined> {
  const { session, manifest } = claim;
  const paths = [...new Set([...manifest.undo.keys(), ...changedPaths(placement.changes)])];
  if (paths.length === 0) return undefined;
  if (manifest.undo.size === 0) session.run(FORGET_UNDO);
  adoptOldCopies(claim);
  const added = await takeCopies(claim, placement);
  const undo = [...manifest.undo.values(), ...added];
  return {
    added,
    script: restoreScript(claim, undo, placement),
    paths,
    record: () =>
      claim.record({ clear: ['undo'], drop: pathsOf(undo), set: undo.flatMap(({ record }) => record ?? []) }),
  };
}

function adoptOldCopies(claim: Claim): void {
  const old = [...claim.manifest.undo.values()].filter(({ copies }) => copies === undefined);
  if (old.length === 0) return;
  claim.session.run(`adopt_old_copies ${OLD_COPIES}`);
  claim.record({ undo: old.map((item) => ({ ...item, copies: OLD_COPIES })) });
}

async function takeCopies({ session, manifest, view, host }: Claim, placement: Placement): Promise<Undo[]> {
  const { changes, opened } = placement;
  const paths = [...new Set([...changedPaths(changes), ...pathsOf(opened)])].filter(
    (path) => !manifest.undo.has(path),
  );
  // The manifest does not know every file's owner. Folders have all been looked at.
  await view.refresh(paths.filter((path) => !view.isFolder(path)));
  const cleared = new Map(changes.clear.map((found) => [found.path, found]));
  // A new folder for each sync, since a link among earlier copies would lead these out of it.
  const copies = randomBytes(4).toString('hex');
  const undo = paths.map((path) => {
    const found = view.at(path) ?? cleared.get(path);
    return { path, was: found && restorable(found, host), record: manifest.entries.get(path), copies };
  });
  const files = undo.filter(({ was }) => was && was.kind !== 'folder');
  const folder = `"$claim/rollback/${copies}"`;
  session.run(`mkdir -p ${folder}\n${forPaths(`copy_files . ${folder}`, pathsOf(files))}`);
  return undo;
}

/** Only root can give a file back to another owner. */
function restorable({ path, kind, mode, size, content, uid, gid }: Placed, host: Host): Placed {
  return { path, kind, mode, size, content, uid: host.uid === 0 ? uid : undefined, gid: mayGive(host, gid) };
}
