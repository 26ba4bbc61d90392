import { ancestorsOf, Bytes, parentOf, toBytes } from './entry';
import { Changes } from './host/changes';
import { Claim } from './host/claim';
import { OtherClaim } from './host/other-claims';
import { Found } from './host/view';
import { groupBy } from './lists';
import { readNeighbours } from './neighbours';
import { Patterns } from './patterns';
import { forPaths, pathsOf } from './shell';

/** The stage of a sync, perhaps another user's. */
const STAGE = /(^|\/)\.groundwork-\d+-[0-9a-f]+(\/|$)/;

export interface PurgeSettings {
  readonly purge?: string[];
  readonly preserve?: string[];
  readonly neighbours?: string;
}

/** What matches `purge` on the host, and is neither ours, nor another construct's, nor preserved. */
export async function findPurged(
  claim: Claim,
  { purge = [], preserve = [], neighbours }: PurgeSettings,
  others: OtherClaim[],
  isOurs: (path: Bytes) => boolean,
): Promise<Found[]> {
  const { view, host } = claim;
  if (purge.length === 0 || !view.isFolder('')) return [];
  const patterns = new Patterns(purge);
  const preserved = new Patterns(preserve);
  const { files, folders } = readNeighbours(neighbours);
  const holders = [...others, { entries: new Set(folders), reserved: new Set(files) }];
  const isForeign = (path: Bytes) =>
    !isOurs(path) &&
    !host.mounts.has(path) &&
    !STAGE.test(path) &&
    !holders.some((holder) => holds(holder, path));

  const names = await listMatches(claim, purge, patterns);
  const foreignNames = names.filter(isForeign);
  await view.look(foreignNames);
  await view.read(() => false);
  // A socket, pipe or device cannot be saved.
  const matches = patterns
    .filter(foreignNames.flatMap((path) => view.at(path) ?? []))
    .filter(({ path, kind, special }) => !special && !preserved.match(path, kind));

  const going = new Set(pathsOf(matches));
  const stillNeeded = ancestorsOf(names.filter((path) => !going.has(path)));
  return matches.filter(({ path }) => !stillNeeded.has(path));
}

/** Adds the purged entries to what is saved and removed, unless they are on their way out already. */
export function addPurged(changes: Changes, purged: Found[]): void {
  const going = new Set(pathsOf([...changes.clear, ...changes.remove]));
  for (const found of purged) {
    if (going.has(found.path)) continue;
    changes.remove.push(found);
    if (found.kind !== 'folder') changes.save.push(found);
  }
}

interface Holder {
  readonly entries: { has(path: Bytes): boolean };
  /** With all that is below them. */
  readonly reserved: ReadonlySet<Bytes>;
}

function holds({ entries, reserved }: Holder, path: Bytes): boolean {
  return entries.has(path) || reserved.has(path) || [...ancestorsOf([path])].some((up) => reserved.has(up));
}

/** Lists only what the patterns can reach, since the rest of a folder such as /etc may be large or closed. */
async function listMatches({ session }: Claim, purge: string[], patterns: Patterns): Promise<Bytes[]> {
  const list = async (script: Bytes) => {
    const names = (await session.ask(script)).split('\0').slice(0, -1);
    // Their kinds are not known yet.
    const mayMatch = (path: Bytes) => patterns.match(path, 'folder') || patterns.match(path, 'file');
    return names.map((name) => name.slice('./'.length)).filter(mayMatch);
  };
  const reaches = purge.filter((pattern) => !pattern.startsWith('!')).map(reachOf);
  const listings = [...groupBy(reaches, ({ depth }) => depth)].map(([depth, group]) =>
    forPaths(`list_names ${depth ?? "''"}`, new Set(group.map(({ folder }) => folder))),
  );
  const matches = new Set(await list(listings.join('')));
  if (reaches.every(({ depth }) => depth === undefined)) return [...matches];

  // A folder that matches takes all its content along.
  const outermost = [...matches].filter((path) => !matches.has(parentOf(path)));
  return [...new Set([...matches, ...(await list(forPaths("list_names ''", outermost)))])];
}

/** The folder below which a pattern's matches lie, and how deep at most. */
function reachOf(pattern: string): { folder: Bytes; depth?: number } {
  const body = pattern.trimEnd().replace(/\/$/, '');
  if (!body.includes('/')) return { folder: '' };
  const names = body.replace(/^\//, '').split('/');
  const fixed = names.findIndex(
    (name, index) => index === names.length - 1 || /[*?[\\]|^\.{0,2}$/.test(name),
  );
  const folder = toBytes(names.slice(0, fixed).join('/'));
  return { folder, depth: body.includes('**') ? undefined : names.length - fixed };
}
