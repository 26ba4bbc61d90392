import { UserError } from '../../common/errors';
import { ancestorsOf, Bytes, displayName, Entry, Kind, LINK_MODE, parentOf, toBytes } from '../entry';
import { Claim } from '../host/claim';
import { SyncJob } from '../job';
import { groupBy } from '../lists';
import { readNeighbours } from '../neighbours';
import { forPaths, pathsOf, quote } from '../shell';
import { Wanted } from '../transfer/content';

const FOLDER_MODE = 0o755;

/** A source, divided by the `shared` paths. In both parts, each folder comes before its content. */
export interface DividedTree {
  /** What a release holds. It has a link in place of each shared path. */
  readonly release: Map<Bytes, Wanted>;
  /** What is created in the shared folder where it is missing: the source's content there, and its parents. */
  readonly seeds: Map<Bytes, Wanted>;
  /** Without their final slashes. */
  readonly sharedPaths: Bytes[];
}

export function divideTree(source: Map<Bytes, Wanted>, shared: string[]): DividedTree {
  const sharedPaths = shared.map((path) => toBytes(path.replace(/\/$/, '')));
  const seeds = new Map<Bytes, Wanted>();
  if (shared.length === 0) return { release: source, seeds, sharedPaths };

  const release = new Map(source);
  for (const path of [...ancestorsOf(sharedPaths)].sort()) {
    const folder = source.get(path) ?? newEntry(path, 'folder', FOLDER_MODE);
    if (folder.kind !== 'folder') {
      throw new UserError(
        `A shared path lies inside ${displayName(path)}, which is not a folder in the source.`,
      );
    }
    release.set(path, folder);
    seeds.set(path, folder);
  }
  sharedPaths.forEach((path, index) => {
    const own = source.get(path);
    // A link in the source would lead elsewhere from the shared folder.
    if (own && own.kind !== 'link') seeds.set(path, own);
    else if (shared[index]!.endsWith('/')) seeds.set(path, newEntry(path, 'folder', FOLDER_MODE));
    const toDestination = '../'.repeat(path.split('/').length + 1);
    release.set(path, newEntry(path, 'link', LINK_MODE, `${toDestination}shared/${path}`));
  });
  for (const [path, entry] of source) {
    if (!sharedPaths.some((folder) => isInside(path, folder))) continue;
    release.delete(path);
    seeds.set(path, entry);
  }
  return { release, seeds, sharedPaths };
}

/** What the shared folder lacks. */
export interface MissingShared {
  /** What this sync has to create there. */
  readonly seeds: Wanted[];
  /** The shared files that another construct of the app has yet to place. */
  readonly awaited: Bytes[];
}

/** `foreign` is what others have put where the live release will have links. */
export async function findMissingShared(
  { session }: Claim,
  { destination, neighbours }: SyncJob,
  { seeds, sharedPaths }: DividedTree,
  foreign: Entry[],
): Promise<MissingShared> {
  if (sharedPaths.length === 0) return { seeds: [], awaited: [] };
  const answer = await session.ask(
    forPaths('print_missing_shared', new Set([...sharedPaths, ...seeds.keys()])),
  );
  const missing = new Set(answer.split('\0'));
  const awaited: Bytes[] = [];
  for (const path of sharedPaths.filter((each) => missing.has(each))) {
    const name = displayName(path);
    if (foreign.some((entry) => entry.path === path || isInside(entry.path, path))) {
      throw new UserError(
        `${name} is to be shared, but the live release has content of its own there, which the next would lack. ` +
          `Copy ${destination}/current/${name} to ${destination}/shared/${name}, and apply again.`,
      );
    }
    if (seeds.has(path)) continue;
    if (readNeighbours(neighbours).files.includes(`shared/${path}`)) {
      awaited.push(path);
      continue;
    }
    throw new UserError(
      `The shared file ${destination}/shared/${name} is not on the host. Create it there, or put a first ` +
        `version in the source. If it is a folder, write "${name}/".`,
    );
  }
  return { seeds: [...seeds.values()].filter(({ path }) => missing.has(path)), awaited };
}

/** In a dry run they are no fault, since the other construct's turn may come first. */
export function refuseAwaited({ destination }: SyncJob, { awaited: [path] }: MissingShared): void {
  if (path === undefined) return;
  throw new UserError(
    `The shared file ${destination}/shared/${displayName(path)} is not on the host. Another construct places ` +
      'it, so name that one in "dependsOn". If it has been synced, set detectDrift on it to bring the file back.',
  );
}

export function isShared({ sharedPaths }: DividedTree, path: Bytes): boolean {
  return sharedPaths.some((shared) => path === shared || isInside(path, shared));
}

/** The commands that rename staged seeds from `folder` into the shared folder, which may be on another disk. */
export function placeSeeds(seeds: Entry[], folder: Bytes): string {
  const paths = new Set(pathsOf(seeds));
  const outermost = [...paths].filter((path) => !paths.has(parentOf(path)));
  const moves = [...groupBy(outermost, parentOf)].map(
    ([parent, group]) =>
      forPaths('require_missing_shared', group) +
      forPaths(`move_across ${quote(`shared/${parent}`)}`, group, folder),
  );
  return `(umask 022 && mkdir -p "$destination/shared")\n${moves.join('')}`;
}

function isInside(path: Bytes, folder: Bytes): boolean {
  return path.startsWith(folder) && path[folder.length] === '/';
}

function newEntry(path: Bytes, kind: Kind, mode: number, content: Bytes = ''): Wanted {
  return { path, kind, mode, content, size: 0, explicit: false, pack: 0, offset: 0 };
}
