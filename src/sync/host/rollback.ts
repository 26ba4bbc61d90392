import { Bytes } from '../entry';
import { Patterns } from '../patterns';
import { forPaths, pathsOf, quote } from '../shell';
import { changedPaths, Changes, planChanges } from './changes';
import { Claim, Host } from './claim';
import { Placed, Undo } from './manifest';
import { Placement } from './place';
import { mayGive, Stage } from './stage';
import { HostView } from './view';

export const FORGET_UNDO = 'remove_tree "$claim/undo"';

/**
 * Copies what `changes` will replace. Copies from an interrupted sync are kept, so that a rollback
 * returns to the last files that passed their check.
 */
export async function prepareUndo(
  { session, manifest, view, host }: Claim,
  changes: Changes,
): Promise<Undo[]> {
  const paths = changedPaths(changes).filter((path) => !manifest.undo.has(path));
  // Folders are always looked at, and may have been opened for writing since.
  await view.refresh(paths.filter((path) => !view.isFolder(path)));
  const cleared = new Map(changes.clear.map((found) => [found.path, found]));
  const undo = paths.map((path) => {
    const found = view.at(path) ?? cleared.get(path);
    return { path, was: found && restorable(found, host), record: manifest.entries.get(path) };
  });
  const files = undo.filter(({ was }) => was && was.kind !== 'folder');
  if (manifest.undo.size === 0) session.run(FORGET_UNDO);
  session.run(forPaths('copy_files . "$claim/undo"', pathsOf(files)));
  return undo;
}

/** Brings back what the undo records describe, with a sync's own care. Resolves to the changed paths. */
export async function rollBack(claim: Claim, inPlace: Patterns): Promise<Bytes[]> {
  const { session, manifest, host } = claim;
  const undo = [...manifest.undo.values()];
  const view = new HostView(session, true);
  await view.look(manifest.undo.keys());
  await view.read(() => true);
  const changes = await planChanges(view, {
    wanted: undo.flatMap(({ was }) => was ?? []).sort((a, b) => a.path.length - b.path.length),
    unwanted: undo.flatMap(({ path, was }) => (was ? [] : (manifest.entries.get(path) ?? []))),
    records: manifest.entries,
    login: host,
  });

  const stage = new Stage(claim);
  const files = changes.create.filter(({ kind }) => kind !== 'folder');
  stage.open();
  session.run(forPaths(`copy_files "$claim/undo" ${quote(stage.tree)}`, pathsOf(files)));
  stage.complete(changes.create);

  const placement = new Placement(claim, view, changes, inPlace);
  placement.check();
  await placement.saveForeignContent();
  const paths = changedPaths(changes);
  claim.record({ pending: undo.flatMap(({ record }) => record ?? []), owed: paths });
  placement.goLive(stage);
  claim.record({ clear: ['undo'], drop: pathsOf(undo), confirm: true });
  session.run(FORGET_UNDO);
  return paths;
}

/** Only root can give a file back to another owner. */
function restorable({ path, kind, mode, size, content, uid, gid }: Placed, host: Host): Placed {
  return { path, kind, mode, size, content, uid: host.uid === 0 ? uid : undefined, gid: mayGive(host, gid) };
}
