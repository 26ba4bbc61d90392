import { UserError } from '../../common/errors';
import { ancestorsOf, baseName, Bytes, displayName, Entry, kindOf, parentOf } from '../entry';
import { memoized } from '../lists';
import { forPaths, pathsOf, quote } from '../shell';
import { Session } from '../transport/session';
import { Manifest, Placed } from './manifest';

/** No path holds two slashes, so no name can pass for it. */
const END_OF_SHARE = /\/\/= (.*) (\d+)\n/g;

/** What is at a path on the host. A file's content is empty until it has been hashed. */
export interface Found extends Entry {
  content: Bytes;
  readonly uid?: number;
  readonly gid?: number;
  readonly device?: number;
  /** In seconds. Unknown for a file that the survey has found unchanged. */
  readonly modified?: number;
  readonly identity?: string;
  /** A socket, pipe or device. */
  readonly special?: boolean;
}

/** What the destination holds, as far as we have looked. It never sees through a link. */
export class HostView {
  /** The host drops them once a change has passed its check, or has been rolled back. */
  hasRollbackCopies = false;

  private readonly looked = new Map<Bytes, Found | undefined>();
  private readonly realFolders = new Map<Bytes, boolean>();
  private unchanged?: ReadonlyMap<Bytes, Found>;

  constructor(
    private readonly session: Session,
    private readonly hasContent: boolean,
  ) {}

  /** Takes the host's word for the manifest's entries whose signatures are as it noted them. */
  async learnSurvey(manifest: Manifest, survey: Bytes): Promise<void> {
    const endings = [...survey.matchAll(END_OF_SHARE)];
    const isCurrent =
      endings.length > 0 && endings.every(([, revision]) => revision === manifest.facts.revision);
    if (!isCurrent || manifest.pending.size + manifest.undo.size > 0) return;

    const count = endings.reduce((sum, [, , inShare]) => sum + Number(inShare), 0);
    if (count === manifest.entries.size) {
      this.unchanged = manifest.entries;
    } else {
      const seen = await this.session.ask('cat "$work/seen1" "$work/seen2"');
      const all = parseSignatures(seen);
      // A full disk may have cut the list short. Whatever is not listed gets a look of its own.
      if (all.length !== count || !seen.endsWith('\n')) return;
      for (const found of all) {
        this.looked.set(found.path, { ...found, content: manifest.entries.get(found.path)?.content ?? '' });
      }
    }
    const listing = survey.replace(END_OF_SHARE, '');
    for (const found of parseSignatures(listing)) this.looked.set(found.path, found);
  }

  /** The only recorded paths at which the host may differ from the manifest, if the survey can tell. */
  get suspects(): Set<Bytes> | undefined {
    if (!this.unchanged) return undefined;
    const suspects = new Set<Bytes>();
    for (const [path, found] of this.looked) {
      const record = this.unchanged.get(path);
      // Behind a link that has taken a folder's place, files can look unchanged.
      if (record?.kind === 'folder' && found?.kind !== 'folder') return undefined;
      const isAsRecorded =
        record?.kind === 'folder' && record.mode === found?.mode && hasOwnerOf(record, found);
      if (!isAsRecorded) suspects.add(path);
    }
    return suspects;
  }

  /** Whether the host's own list of our paths is known to be right. */
  get isComplete(): boolean {
    return this.unchanged !== undefined;
  }

  at(path: Bytes): Found | undefined {
    if (!this.isFolder(parentOf(path))) return undefined;
    return this.looked.has(path) ? this.looked.get(path) : this.unchanged?.get(path);
  }

  isFolder(path: Bytes): boolean {
    if (path === '') return this.hasContent;
    let answer = this.realFolders.get(path);
    if (answer === undefined) this.realFolders.set(path, (answer = this.at(path)?.kind === 'folder'));
    return answer;
  }

  /** Looks at the paths that are not known yet, without asking for what lies below a missing folder. */
  async look(paths: Iterable<Bytes>): Promise<void> {
    if (!this.hasContent) return;
    const isUnknown = (path: Bytes) => !this.looked.has(path) && !this.unchanged?.has(path);
    const unknown = new Set<Bytes>();
    for (const path of paths) if (isUnknown(path)) unknown.add(path);
    for (const folder of ancestorsOf(unknown)) if (isUnknown(folder)) unknown.add(folder);

    const topOf = memoized((path): Bytes => (unknown.has(parentOf(path)) ? topOf(parentOf(path)) : path));
    await this.inspect([...unknown].filter((path) => topOf(path) === path && this.isFolder(parentOf(path))));
    await this.inspect([...unknown].filter((path) => topOf(path) !== path && this.isFolder(topOf(path))));
  }

  /** When our manifest was last written, by the host's clock. */
  async timeOfManifest(): Promise<number> {
    const [manifest] = parseSignatures(await this.session.ask('signatures "$claim/manifest"'));
    return manifest?.modified ?? 0;
  }

  async lookForRollbackCopies(): Promise<void> {
    this.hasRollbackCopies = (await this.session.ask('! has_rollback_copies || echo yes')) !== '';
  }

  /** Everything below these folders, whoever put it there. */
  async contentOf(folders: Bytes[]): Promise<Found[]> {
    if (folders.length === 0) return [];
    const all = parseSignatures(await this.session.ask(forPaths('inspect_content', folders)));
    return all.map((found) => this.at(found.path) ?? found);
  }

  /** Learns the content of the links that were looked at, and of the files that `isWorthHashing`. */
  async read(isWorthHashing: (file: Found) => boolean): Promise<void> {
    const unread = [...this.looked.keys()].flatMap((path) => {
      const found = this.at(path);
      return found && !found.content && !found.special ? [found] : [];
    });
    const links = unread.filter(({ kind }) => kind === 'link');
    const files = unread.filter((found) => found.kind === 'file' && isWorthHashing(found));
    await Promise.all([this.readLinks(links), this.hashFiles(files)]);
  }

  /** Replaces what the manifest says of these paths with a fresh look, which also gives their owners. */
  async refresh(paths: Bytes[]): Promise<void> {
    const known = paths.flatMap((path) => this.at(path) ?? []);
    if (known.length === 0) return;
    for (const found of parseSignatures(await this.session.ask(forPaths('signatures', pathsOf(known))))) {
      this.looked.set(found.path, { ...found, content: this.at(found.path)?.content ?? '' });
    }
  }

  /** A text for each existing path that is the same wherever that very file is seen from. */
  async identify(paths: Bytes[]): Promise<Map<Bytes, string>> {
    if (paths.length === 0) return new Map();
    const all = parseSignatures(await this.session.ask(forPaths('signatures', paths)));
    return new Map(all.map(({ path, identity }) => [path, `${identity} ${baseName(path)}`]));
  }

  private async inspect(paths: Bytes[]): Promise<void> {
    if (paths.length === 0) return;
    const answer = await this.session.ask(forPaths('inspect', paths));
    for (const path of paths) this.looked.set(path, undefined);
    for (const found of parseSignatures(answer)) this.looked.set(found.path, found);
    this.realFolders.clear();
  }

  private async readLinks(links: Found[]): Promise<void> {
    if (links.length === 0) return;
    const targets = (await this.session.ask(forPaths('print_links', pathsOf(links)))).split('\0');
    links.forEach((link, index) => (link.content = targets[index] ?? ''));
  }

  private async hashFiles(files: Found[]): Promise<void> {
    if (files.length === 0) return;
    const isOdd = ({ path }: Found) => /[\n\r\\]/.test(path);
    const odd = files.filter(isOdd);
    const [plainSums, oddSums] = await Promise.all([
      this.session.ask(forPaths('hash_files', pathsOf(files.filter((file) => !isOdd(file))))),
      this.session.ask(odd.map(({ path }) => `hash_one_file ${quote(`./${path}`)}; echo /`).join('\n')),
    ]);
    const learn = (file: Found | undefined, line: Bytes) => {
      if (file) file.content = Buffer.from(line.slice(0, 64), 'hex').toString('base64');
    };
    for (const line of plainSums.split('\n')) learn(this.looked.get(line.slice(68)), line);
    oddSums.split('/\n').forEach((line, index) => learn(odd[index], line));
  }
}

/** As far as rules have given `entry` an owner and a group. */
export function hasOwnerOf({ uid, gid }: Placed, found: Found): boolean {
  return (uid ?? found.uid) === found.uid && (gid ?? found.gid) === found.gid;
}

export function refuseSpecial(found: Found): void {
  if (!found.special) return;
  throw new UserError(
    `${displayName(found.path)} on the host is a socket, pipe or device. Move it away first.`,
  );
}

export function parseSignatures(listing: Bytes): Found[] {
  if (!listing) return [];
  return listing
    .slice(2, -1)
    .split('\n//')
    .map((line) => {
      const bar = line.indexOf('|');
      const [hexMode = '', size, uid, gid, device, modified, , inode] = line.slice(0, bar).split(' ', 8);
      const mode = parseInt(hexMode, 16);
      const kind = kindOf(mode);
      return {
        path: line.slice(bar + 3),
        kind: kind ?? 'file',
        mode: mode & 0o7777,
        size: kind === 'file' ? Number(size) : 0,
        content: '',
        uid: Number(uid),
        gid: Number(gid),
        device: Number(device),
        modified: Number(modified),
        identity: `${inode} ${size} ${modified}`,
        special: !kind,
      };
    });
}
