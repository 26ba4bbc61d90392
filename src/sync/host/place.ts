import { randomBytes } from 'node:crypto';
import { ancestorsOf, Bytes, octal, parentOf, toText } from '../entry';
import { groupBy } from '../lists';
import { count, log, someNames } from '../log';
import { Patterns } from '../patterns';
import { commandsFor, forPaths, inAnyOrder, pathsOf, quote } from '../shell';
import { Changes, samePermissions, SET_ID_BITS } from './changes';
import { Claim } from './claim';
import { Placed } from './manifest';
import { isClosed, keptOpen, setPermissions, Stage } from './stage';
import { Found, HostView } from './view';

/** Carries out changes on the live destination. Each method queues commands, in the order to call them. */
export class Placement {
  private readonly overwritten: Placed[];
  /** What is renamed into place. A new folder takes all its content along. */
  private readonly moved: Placed[];
  /** The existing folders that gain or lose a name. */
  private readonly parents: Bytes[];
  private readonly opened: Found[];

  constructor(
    private readonly claim: Claim,
    private readonly view: HostView,
    private readonly changes: Changes,
    inPlace: Patterns,
  ) {
    const { create, clear, remove } = changes;
    const isInPlace = ({ path, kind }: Placed) =>
      kind === 'file' && view.at(path)?.kind === 'file' && inPlace.match(path, kind);
    this.overwritten = create.filter(isInPlace);
    const hasParent = ({ path }: Placed) => !path.includes('/') || view.isFolder(parentOf(path));
    this.moved = create.filter((entry) => hasParent(entry) && !isInPlace(entry));
    this.parents = [...new Set([...this.moved, ...clear, ...remove].map(({ path }) => parentOf(path)))];
    this.opened = [...new Set([...this.parents, ...pathsOf(changes.adjust)])]
      .flatMap((path) => (path && view.at(path)) || [])
      .filter(isClosed);
  }

  /** Stops the session unless the host is as we saw it, and lets us write. */
  check(): void {
    const { adjust, clear, remove } = this.changes;
    const touched = [this.moved, this.overwritten, adjust, clear, remove].flatMap(pathsOf);
    const folders = [...ancestorsOf(touched), ...pathsOf(adjust.filter(({ kind }) => kind === 'folder'))];
    const reset = this.overwritten.filter((entry) => this.resetsPermissions(entry));
    const notReset = this.overwritten.filter((entry) => !this.resetsPermissions(entry));
    this.claim.session.run(
      forPaths('require_folders', folders) +
        forPaths('chmod u+rwx', pathsOf(this.opened)) +
        forPaths('require_writable', [...this.parents, ...pathsOf(notReset)]) +
        forPaths('require_own', pathsOf([...adjust.filter(({ kind }) => kind !== 'link'), ...reset])) +
        forPaths('require_unchanged', touched),
    );
  }

  /** Copies what we did not place and are about to lose, and says where. */
  async saveForeignContent(): Promise<void> {
    const paths = pathsOf(this.changes.save);
    if (paths.length === 0) return;
    const { host, session } = this.claim;
    const time = new Date(host.time * 1000).toISOString().replace(/[-:]|\.000/g, '');
    const folder = `${host.stateFolder}/saved/${time}-${randomBytes(3).toString('hex')}`;
    await session.ask(forPaths(`save_files ${quote(folder)}`, paths));
    log(
      `Saved ${count(paths.length, 'file')} that we did not place in ${toText(folder)}: ${someNames(paths)}`,
    );
  }

  /** Removals come last, so that no old file refers to one that is already gone. */
  goLive(stage: Stage): void {
    const { create, adjust, clear, remove } = this.changes;
    const gone = new Set(pathsOf(clear));
    const closed = [...this.opened.filter(({ path }) => !gone.has(path)), ...adjust, ...create];
    const lastModes = [...new Map(closed.map((entry) => [entry.path, entry])).values()].filter(isClosed);
    const removed = new Set(pathsOf(remove));
    const steps = [
      'missing_parents=\n',
      removeEntries(clear, 'rmdir'),
      // GNU's chmod leaves a folder's set-id bits unless it is told in so many words.
      forPaths('chmod ug-s', pathsOf(adjust.filter((entry) => this.dropsSetId(entry)))),
      setPermissions(adjust.map(keptOpen)),
      this.moves(stage),
      ...this.overwritten.map((entry) => this.overwrite(entry, stage)),
      notePlaced(pathsOf(create.filter(({ kind }) => kind !== 'folder'))),
      removeEntries(remove, 'remove_empty_folders'),
      setPermissions(deepestFirst(lastModes.filter(({ path }) => !removed.has(path))).map(modeOnly)),
      'close_stage',
    ];
    this.claim.session.run(steps.join(''));
  }

  private dropsSetId({ path, mode }: Placed): boolean {
    return ((this.view.at(path)?.mode ?? 0) & ~mode & SET_ID_BITS) !== 0;
  }

  private moves(stage: Stage): string {
    const [{ host }, view] = [this.claim, this.view];
    const isMounted = (folder: Bytes): boolean =>
      folder !== '' &&
      host.missing === 0 &&
      (host.mounts.has(folder) || view.at(folder)?.device !== host.device || isMounted(parentOf(folder)));
    const moves = [...groupBy(this.moved, ({ path }) => parentOf(path))].flatMap(([folder, entries]) =>
      isMounted(folder)
        ? [forPaths(`move_across ${quote(folder)}`, pathsOf(entries))]
        : commandsFor('mv -f', pathsOf(entries), '.', quote(`${stage.wayBack}/${folder}`)),
    );
    // From inside the stage, each rename has fewer names to look up.
    return moves.length > 0 ? `cd ${stage.tree}\n${inAnyOrder(moves)}cd ${stage.wayBack}\n` : '';
  }

  /** Keeps the inode. Meanwhile the mode is no wider than the old or the new one. */
  private overwrite(entry: Placed, stage: Stage): string {
    const live = quote(`./${entry.path}`);
    const write = `cat ${stage.path(entry)} >${live}\n${stage.touch} ${live} 2>/dev/null || :\n`;
    if (!this.resetsPermissions(entry)) return write;
    const meanwhile = (this.view.at(entry.path)!.mode & entry.mode & 0o777) | 0o200;
    return `chmod ${octal(meanwhile)} ${live}\n${write}${setPermissions([entry])}`;
  }

  /** A write needs the owner's write bit, and drops the set-id bits. */
  private resetsPermissions(entry: Placed): boolean {
    return (
      !samePermissions(entry, this.view.at(entry.path)!) || (entry.mode & (SET_ID_BITS | 0o200)) !== 0o200
    );
  }
}

function notePlaced(paths: Bytes[]): string {
  return paths.length > 0 ? `{\n${inAnyOrder(commandsFor('print_placed', paths))}} >>"$work/notes"\n` : '';
}

function removeEntries(entries: Found[], removeFolders: string): string {
  const byKind = groupBy(deepestFirst(entries), ({ kind }) => kind === 'folder');
  return (
    forPaths('rm -f', pathsOf(byKind.get(false) ?? [])) +
    forPaths(removeFolders, pathsOf(byKind.get(true) ?? []))
  );
}

function deepestFirst<T extends Placed>(entries: T[]): T[] {
  return [...entries].sort((a, b) => b.path.length - a.path.length);
}

function modeOnly(entry: Placed): Placed {
  return { ...entry, uid: undefined, gid: undefined };
}
