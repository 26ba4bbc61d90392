import { hash } from 'node:crypto';
import { ancestorsOf, Bytes, Kind, parentOf } from '../entry';
import { groupBy, memoized } from '../lists';
import { forPaths, pathsOf, quote } from '../shell';
import { sameContent, samePermissions } from './changes';
import { Claim } from './claim';
import { Placed, Undo } from './manifest';
import { deepestFirst, dropsSetId, inStage, movesInto, overwrite, Placement } from './place';
import { isClosed, keptOpen, setPermissions, Stage } from './stage';

/** As many as `judge_hashes` compares. They have to tell accidents apart, and travel with every sync. */
const HASH_DIGITS = 20;

/**
 * The shell code that returns each path in `undo` to what it was. It is written before the placement starts,
 * so that the host can run it without us. Like a placement, it adds first, then replaces, and removes last.
 */
export function restoreScript(claim: Claim, undo: Undo[], placement: Placement): Bytes {
  const placedAt = outcomeOf(claim, placement);
  const { returning, added, inTheWay } = sortOut(undo);
  const folders = returning.filter(({ kind }) => kind === 'folder');
  const others = returning.filter(({ kind }) => kind !== 'folder');

  const rewritten = new Set(pathsOf(placement.changes.create));
  const hasItsContent = (was: Placed) => {
    const placed = placedAt(was.path);
    return !rewritten.has(was.path) && placed !== undefined && sameContent(was, placed);
  };
  const adjusted = others.filter(hasItsContent);
  const files = others.filter((was) => !hasItsContent(was));
  const isInPlace = ({ path, kind }: Placed) =>
    kind === 'file' && placedAt(path)?.kind === 'file' && placement.inPlace.match(path, kind);
  const moved = groupBy(
    files.filter((was) => !isInPlace(was)),
    ({ path }) => placedAt(path) !== undefined,
  );

  const stage = new Stage(claim);
  const saved = quote(claim.newFolderForSavedCopies());
  const parents = [...ancestorsOf(pathsOf(returning))];
  const neededFolders = [...new Set([...parents, ...pathsOf(folders)])].sort();
  const move = (entries: Placed[] = []) => inStage(stage, movesInto(claim, entries, stage).join(''));
  // The placement may or may not have reached a path.
  const mayHold = (path: Bytes, kinds: Kind[]) =>
    [claim.view.at(path), placedAt(path)].some((entry) => entry && kinds.includes(entry.kind));
  const remove = (items: Undo[]) => {
    const paths = pathsOf(deepestFirst(items));
    return (
      forPaths(
        'remove_files',
        paths.filter((path) => mayHold(path, ['file', 'link'])),
      ) +
      forPaths(
        'remove_added_folders',
        paths.filter((path) => mayHold(path, ['folder'])),
      )
    );
  };
  const placedFolders = pathsOf(undo).filter((path) => mayHold(path, ['folder']));

  shareKnownContent(claim, undo, placement);
  return [
    // A placement may have stopped inside its stage.
    'cd "$destination"\n',
    `open_stage ${stage.name} ${stage.fileTime}\n`,
    unpackCopies(undo, files, stage),
    forPaths('open_folders', [...new Set([...neededFolders, ...placedFolders])].sort()),
    forPaths(`save_unknown_content ${saved}`, [
      ...neededFolders,
      ...pathsOf([...files, ...added, ...inTheWay]),
    ]),
    remove(inTheWay),
    forPaths(`clear_folders ${saved}`, pathsOf(files)),
    forPaths('restore_folders', neededFolders),
    forPaths('chmod ug-s', pathsOf(folders.filter((was) => dropsSetId(was, placedAt(was.path))))),
    setPermissions(folders.map(keptOpen)),
    move(moved.get(false)),
    move(moved.get(true)),
    ...files.filter(isInPlace).map((was) => {
      const write = overwrite(was, placedAt(was.path)!, stage, `touch -r ${stage.path(was)}`);
      return `if is_real_file ${quote(`./${was.path}`)}; then\n${write}else\n${move([was])}fi\n`;
    }),
    remove(added),
    restorePermissions(adjusted.filter((was) => !samePermissions(was, placedAt(was.path)!))),
    setPermissions(deepestFirst(folders.filter(isClosed))),
    'close_stage',
  ].join('');
}

/** Returns a function that says what is at a path once the placement is complete. */
function outcomeOf({ view }: Claim, { changes }: Placement): (path: Bytes) => Placed | undefined {
  const outcome = new Map<Bytes, Placed | undefined>();
  for (const { path } of [...changes.clear, ...changes.remove]) outcome.set(path, undefined);
  for (const entry of [...changes.create, ...changes.adjust]) {
    // A file that keeps its inode also keeps an owner that no rule names.
    const found = view.at(entry.path);
    outcome.set(entry.path, { ...entry, uid: entry.uid ?? found?.uid, gid: entry.gid ?? found?.gid });
  }
  return (path) => (outcome.has(path) ? outcome.get(path) : view.at(path));
}

/** Whatever lies below a path that was a file or a link is in the way, even if an earlier sync has a copy of it. */
function sortOut(undo: Undo[]): { returning: Placed[]; added: Undo[]; inTheWay: Undo[] } {
  const wasAt = new Map(undo.map(({ path, was }) => [path, was]));
  const wasNoFolder = memoized(
    (path): boolean =>
      path !== '' && ((wasAt.get(path)?.kind ?? 'folder') !== 'folder' || wasNoFolder(parentOf(path))),
  );
  const reachable = undo.filter(({ path }) => !wasNoFolder(parentOf(path)));
  return {
    returning: reachable.flatMap(({ was }) => was ?? []),
    added: reachable.filter(({ was }) => !was),
    inTheWay: undo.filter(({ path }) => wasNoFolder(parentOf(path))),
  };
}

/** Lists the hashes of what may be overwritten without a saved copy. */
function shareKnownContent(claim: Claim, undo: Undo[], { changes }: Placement): void {
  const earlier = undo.flatMap(({ path, was }) => [was, claim.manifest.entries.get(path)]);
  const hashes = [...earlier, ...changes.create].flatMap((entry) =>
    entry?.content ? hexHashOf(entry).slice(0, HASH_DIGITS) : [],
  );
  // awk tells its two inputs apart only if the first has a line.
  claim.session.put('$work/known-content', Buffer.from(['none', ...new Set(hashes), ''].join('\n')));
}

function hexHashOf({ kind, content }: Placed): string {
  if (kind === 'link') return hash('sha256', Buffer.from(content, 'latin1'));
  return Buffer.from(content, 'base64').toString('hex');
}

/** The copies keep their modes and times, but only root's keep their groups. */
function unpackCopies(undo: Undo[], files: Placed[], stage: Stage): string {
  const copiesOf = new Map(undo.map(({ path, copies }) => [path, copies]));
  const commands = [...groupBy(files, ({ path }) => copiesOf.get(path))].map(([copies, entries]) =>
    forPaths(`copy_files "$claim/rollback/${copies}" ${quote(stage.tree)}`, pathsOf(entries)),
  );
  return commands.join('') + setPermissions(files, stage.tree);
}

function restorePermissions(entries: Placed[]): string {
  const files = entries.filter(({ kind }) => kind === 'file');
  return forPaths('require_files', pathsOf(files)) + setPermissions(entries);
}
