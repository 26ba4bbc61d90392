import { randomBytes } from 'node:crypto';
import { ancestorsOf, Bytes, octal, parentOf } from '../entry';
import { groupBy, memoized } from '../lists';
import { forPaths, pathsOf, quote } from '../shell';
import { Claim, Host } from './claim';
import { Placed } from './manifest';
import { Found } from './view';

const SET_GROUP_ID = 0o2000;
/** Each flush waits for the disk, so a larger change would take several times as long. */
const MOST_FLUSHED = { files: 32, bytes: 4 << 20 };

/** A private folder inside the destination, in which new entries are completed before they go live. */
export class Stage {
  readonly name: Bytes;
  /** As the session reaches it from its working folder. */
  readonly folder: Bytes;
  /** Mirrors the destination. */
  readonly tree: Bytes;
  /** From `tree` to the destination. */
  readonly wayBack = '../..';
  /** New files are dated just before the session, so that any later write shows in their time. */
  readonly fileTime: number;
  private readonly folders = new Set<Bytes>();

  /** `way` leads from the session's working folder to the destination. */
  constructor(
    private readonly claim: Claim,
    way: Bytes = '.',
  ) {
    this.name = `.groundwork-${claim.host.uid}-${randomBytes(6).toString('hex')}`;
    this.folder = `${way}/${this.name}`;
    this.tree = `${this.folder}/tree`;
    this.fileTime = claim.host.time - 1;
  }

  open(): void {
    this.claim.session.run(`open_stage ${this.name} ${this.fileTime}`);
  }

  /** Naming the innermost ones is enough. */
  addFolders(folders: Bytes[]): void {
    const parents = ancestorsOf(folders);
    const innermost = folders.filter((path) => !parents.has(path) && !this.folders.has(path));
    for (const path of folders) this.folders.add(path);
    this.claim.session.run(forPaths('mkdir -p', innermost, this.tree));
  }

  /** Adds the folders, and gives everything its owner and mode. Files have arrived with their mode. */
  complete(entries: Placed[]): void {
    this.addFolders(pathsOf(entries.filter(({ kind }) => kind === 'folder')));
    const { view } = this.claim;
    const nearestFolder = memoized((path): Found | undefined =>
      !path ? undefined : view.isFolder(path) ? view.at(path) : nearestFolder(parentOf(path)),
    );
    const unfinished = entries
      .map((entry) => this.inheriting(entry, nearestFolder(parentOf(entry.path))))
      .filter(({ kind, mode, uid, gid }) => kind === 'folder' || mode > 0o777 || (uid ?? gid) !== undefined);
    this.claim.session.run(setPermissions(unfinished.map(keptOpen), this.tree));
  }

  /** Writes a small change to the disk, so that no power cut can leave an empty file in place of the old one. */
  flush(entries: Placed[]): void {
    const { session, view } = this.claim;
    const isReadable = ({ mode }: Placed) => (mode & 0o400) !== 0;
    const files = entries.filter(
      (entry) => entry.kind === 'file' && view.at(entry.path) && isReadable(entry),
    );
    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    if (files.length > MOST_FLUSHED.files || bytes > MOST_FLUSHED.bytes) return;
    session.run(forPaths('sync', pathsOf(files), this.tree));
  }

  /** What a set-group-id folder below the destination would have passed on, had the entry been made there. */
  private inheriting(entry: Placed, parent: Found | undefined): Placed {
    if (!parent || !(parent.mode & SET_GROUP_ID)) return entry;
    const mode = entry.kind === 'folder' ? entry.mode | SET_GROUP_ID : entry.mode;
    return { ...entry, mode, gid: entry.gid ?? mayGive(this.claim.host, parent.gid) };
  }

  /** The command that dates files as new. */
  get touch(): string {
    const [digits] = /^.{19}/.exec(new Date(this.fileTime * 1000).toISOString())!;
    return `plain touch -t ${digits.replace(/\D/g, '').replace(/..$/, '.$&')}`;
  }

  path(entry: Placed): string {
    return quote(`${this.tree}/${entry.path}`);
  }
}

/** The group, if the login can give files to it. */
export function mayGive({ uid, groups }: Host, gid?: number): number | undefined {
  return uid === 0 || groups.some((group) => group === gid) ? gid : undefined;
}

/** A folder stays writable for its owner until it has been filled and moved. */
export function keptOpen<T extends Placed>(entry: T): T {
  return entry.kind === 'folder' ? { ...entry, mode: entry.mode | 0o700 } : entry;
}

export function isClosed({ kind, mode }: Placed): boolean {
  return kind === 'folder' && (mode & 0o700) !== 0o700;
}

/** Owners go first, because a change of owner drops the set-id bits. */
export function setPermissions(entries: Placed[], folder: Bytes = '.'): string {
  const owners = groupBy(entries, ({ uid, gid }) => `${uid ?? ''}${gid === undefined ? '' : `:${gid}`}`);
  const modes = groupBy(entries, ({ kind, mode }) => (kind === 'link' ? '' : octal(mode)));
  const commands = (command: string, groups: Map<string, Placed[]>) =>
    [...groups]
      .map(([value, group]) => value && forPaths(`${command} ${value}`, pathsOf(group), folder))
      .join('');
  return commands('chown -h', owners) + commands('chmod', modes);
}
