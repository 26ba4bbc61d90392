import { UserError } from '../../common/errors';
import { ancestorsOf, Bytes, displayName, octal, parentOf, toText } from '../entry';
import { groupBy } from '../lists';
import { count, log, someNames } from '../log';
import { Patterns } from '../patterns';
import { commandsFor, forPaths, inAnyOrder, pathsOf, quote } from '../shell';
import { Changes, samePermissions, SET_ID_BITS } from './changes';
import { Claim } from './claim';
import { Placed } from './manifest';
import { isClosed, keptOpen, setPermissions, Stage } from './stage';
import { Found, HostView } from './view';

const MANY_FOLDERS = 64;

/** Carries out changes on the live destination. Each method queues commands, in the order to call them. */
export class Placement {
  /** The read-only folders that are writable while they change. */
  readonly opened: Found[];
  private readonly overwritten: Placed[];
  /** What is renamed into place. A new folder takes all its content along. */
  private readonly moved: Placed[];
  /** The existing folders that gain or lose a name. */
  private readonly parents: Bytes[];

  constructor(
    private readonly claim: Claim,
    private readonly view: HostView,
    readonly changes: Changes,
    readonly inPlace: Patterns,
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

  /** Stops the session unless the host lets us write. */
  checkAccess(): void {
    const mounted = this.moved.find(({ path, kind }) => kind === 'file' && this.claim.host.mounts.has(path));
    if (mounted && this.view.at(mounted.path)?.kind === 'file') {
      throw new UserError(
        `${displayName(mounted.path)} is a mount point, so no new file can take its place. ` +
          'Use the option "inPlace" for it, which overwrites it instead.',
      );
    }
    const opened = new Set(pathsOf(this.opened));
    const reset = this.overwritten.filter((entry) => resetsPermissions(entry, this.view.at(entry.path)!));
    const notReset = this.overwritten.filter((entry) => !resetsPermissions(entry, this.view.at(entry.path)!));
    const adjusted = this.changes.adjust.filter(({ kind }) => kind !== 'link');
    this.claim.session.run(
      this.requireFolders() +
        forPaths('require_writable', [
          ...this.parents.filter((path) => !opened.has(path)),
          ...pathsOf(notReset),
        ]) +
        forPaths('require_own', pathsOf([...this.opened, ...adjusted, ...reset])),
    );
  }

  /** Copies what we did not place and are about to lose, and says where. */
  async saveForeignContent(): Promise<void> {
    const paths = pathsOf(this.changes.save);
    if (paths.length === 0) return;
    const folder = this.claim.newFolderForSavedCopies();
    await this.claim.session.ask(forPaths(`save_files ${quote(folder)}`, paths));
    log(
      `Saved ${count(paths.length, 'file')} that we did not place in ${toText(folder)}: ${someNames(paths)}`,
    );
  }

  /** Stops the session unless the host is as we saw it. It follows all copying, since a copy may miss an edit. */
  lastLook(): void {
    this.claim.session.run(this.requireFolders() + forPaths('require_unchanged', this.touched));
  }

  /** Additions come first and removals last, so that no live file refers to one that is missing. */
  goLive(stage: Stage): void {
    const { claim, view } = this;
    const { create, adjust, clear, remove } = this.changes;
    const gone = new Set(pathsOf(clear));
    const closed = [...this.opened.filter(({ path }) => !gone.has(path)), ...adjust, ...create];
    const folders = closed.filter(({ kind }) => kind === 'folder');
    const lastModes = [...new Map(folders.map((entry) => [entry.path, entry])).values()].filter(isClosed);
    const removed = new Set(pathsOf(remove));
    const move = (entries: Placed[]) => inStage(stage, renameAll(claim, entries, stage));
    const removable = remove.filter(({ path, kind }) => kind !== 'folder' || !isMountPoint(claim, path));
    const steps = [
      'missing_parents=\n',
      forPaths('chmod u+rwx', pathsOf(this.opened)),
      // GNU's chmod leaves a folder's set-id bits unless it is told in so many words.
      forPaths('chmod ug-s', pathsOf(adjust.filter((entry) => dropsSetId(entry, view.at(entry.path))))),
      setPermissions(adjust.map(keptOpen)),
      move(this.moved.filter(({ path }) => !view.at(path))),
      removeEntries(clear, 'rmdir'),
      move(this.moved.filter(({ path }) => gone.has(path))),
      move(this.moved.filter(({ path }) => view.at(path) && !gone.has(path))),
      ...this.overwritten.map((entry) => overwrite(entry, view.at(entry.path)!, stage, stage.touch)),
      // What was seen through such a link is still out there, and must not vouch for our files if it returns.
      clear.some(({ kind }) => kind === 'link') ? 'forget_signatures\n' : '',
      notePlaced(pathsOf(create.filter(({ kind }) => kind !== 'folder'))),
      removeEntries(removable, 'remove_empty_folders'),
      setPermissions(deepestFirst(lastModes.filter(({ path }) => !removed.has(path))).map(modeOnly)),
      'close_stage_or_fail',
    ];
    claim.session.run(steps.join(''));
  }

  private get touched(): Bytes[] {
    const { adjust, clear, remove } = this.changes;
    return [this.moved, this.overwritten, adjust, clear, remove].flatMap(pathsOf);
  }

  private requireFolders(): string {
    const adjusted = this.changes.adjust.filter(({ kind }) => kind === 'folder');
    return forPaths('require_folders', [...ancestorsOf(this.touched), ...pathsOf(adjusted)]);
  }
}

/** Each folder takes an `mv` of its own, unless there are many and the host can serve them all with one `cp`. */
function renameAll(claim: Claim, entries: Placed[], stage: Stage): string {
  const byMv = (some: Placed[]) => inAnyOrder(movesInto(claim, some, stage));
  const isPlain = ({ path, kind }: Placed) =>
    kind === 'file' && claim.view.at(path)?.kind !== 'link' && !isMounted(claim, parentOf(path));
  const plain = entries.filter(isPlain);
  if (new Set(pathsOf(plain).map(parentOf)).size < MANY_FOLDERS) return byMv(entries);
  const byCp = forPaths('link_into_place', pathsOf(plain));
  return `if can_link_into_place; then\n${byCp}else\n${byMv(plain)}fi\n${byMv(entries.filter((entry) => !isPlain(entry)))}`;
}

/** The commands that rename staged entries into their folders. They run `inStage`. */
export function movesInto(claim: Claim, entries: Placed[], stage: Stage): string[] {
  return [...groupBy(entries, ({ path }) => parentOf(path))].flatMap(([folder, content]) =>
    isMounted(claim, folder)
      ? [forPaths(`move_across ${quote(folder)}`, pathsOf(content))]
      : commandsFor('mv -f', pathsOf(content), '.', quote(`${stage.wayBack}/${folder}`)),
  );
}

/** From inside the stage, each rename has fewer names to look up. */
export function inStage(stage: Stage, commands: string): string {
  return commands && `cd ${stage.tree}\n${commands}cd ${stage.wayBack}\n`;
}

/** Keeps the inode. Meanwhile the mode is no wider than the old or the new one. `touch` dates the file. */
export function overwrite(entry: Placed, current: Found, stage: Stage, touch: string): string {
  const live = quote(`./${entry.path}`);
  // Only its owner may set a file's time. For anyone else, the time of the write serves as well.
  const write = `cat ${stage.path(entry)} >${live}\n${touch} ${live} 2>/dev/null || :\n`;
  if (!resetsPermissions(entry, current)) return write;
  const meanwhile = (current.mode & entry.mode & 0o777) | 0o200;
  return `chmod ${octal(meanwhile)} ${live}\n${write}${setPermissions([entry])}`;
}

export function dropsSetId({ mode }: Placed, current: Placed | undefined): boolean {
  return ((current?.mode ?? 0) & ~mode & SET_ID_BITS) !== 0;
}

export function deepestFirst<T extends { path: Bytes }>(entries: T[]): T[] {
  return [...entries].sort((a, b) => b.path.length - a.path.length);
}

function isMounted(claim: Claim, folder: Bytes): boolean {
  return folder !== '' && (isMountPoint(claim, folder) || isMounted(claim, parentOf(folder)));
}

function isMountPoint({ host, view }: Claim, folder: Bytes): boolean {
  if (host.missing > 0 || !view.isFolder(folder)) return false;
  const parent = parentOf(folder);
  return (
    host.mounts.has(folder) || view.at(folder)?.device !== (parent ? view.at(parent)?.device : host.device)
  );
}

/** A write needs the owner's write bit, and drops the set-id bits. */
function resetsPermissions(entry: Placed, current: Found): boolean {
  return !samePermissions(entry, current) || (entry.mode & (SET_ID_BITS | 0o200)) !== 0o200;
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

function modeOnly(entry: Placed): Placed {
  return { ...entry, uid: undefined, gid: undefined };
}
