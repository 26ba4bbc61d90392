import { Bytes, toText } from '../entry';
import { slices } from '../lists';
import { quote } from '../shell';
import { Claim } from './claim';
import { Manifest, Placed } from './manifest';

export interface OtherClaim {
  readonly folder: Bytes;
  readonly label: string;
  readonly sequence: number;
  /** It has synced since we last did, so the paths that we share are its own. */
  readonly isNewer: boolean;
  /** Its entries inside our destination, by our paths. */
  readonly entries: Map<Bytes, Placed>;
  /** The paths that it needs without listing them: preserved files, and the folders of its releases. */
  readonly reserved: Set<Bytes>;
  /** Its generated files that hold a secret. */
  readonly sensitive: Bytes[];
  /** Whether that is all it has. */
  readonly isContained: boolean;
  readonly createdParents: number;
}

/** The claims of other constructs, apps and workspaces on paths inside our destination. */
export async function readOtherClaims({
  session,
  host,
  manifest,
  otherClaims,
}: Claim): Promise<OtherClaim[]> {
  const heads = [...slices(otherClaims.split('\n').slice(0, -1), 3)] as Array<[Bytes, Bytes, Bytes]>;

  return Promise.all(
    heads.map(async ([folder, sequence, destination]) => {
      const theirs =
        Manifest.parse(await session.askBytes(`print_manifest ${quote(folder)}`)) ?? new Manifest();
      const hasReleases = typeof theirs.facts.release === 'string';
      const all = hasReleases ? [] : [...theirs.entries.values(), ...theirs.pending.values()];
      const reserved = hasReleases ? ['current', 'releases', 'shared'] : (theirs.facts.preserved ?? []);
      const pathsInside = (paths: Bytes[]) => [
        ...entriesInside(
          host.destination,
          destination,
          paths.map((path) => ({ path })),
        ).keys(),
      ];
      const { sensitive = [] } = theirs.facts;
      const sensitiveInRelease = destination === host.destination ? sensitive : [];
      return {
        folder,
        label: theirs.facts.label ?? `the owner of ${toText(destination)}`,
        sequence: Number(sequence) || 0,
        isNewer: Number(sequence) > manifest.facts.sequence,
        entries: entriesInside(host.destination, destination, all),
        reserved: new Set(pathsInside(reserved)),
        sensitive: hasReleases ? sensitiveInRelease : pathsInside(sensitive),
        isContained: destination === host.destination,
        createdParents: theirs.facts.createdParents,
      };
    }),
  );
}

/** Those of another destination's entries that lie inside ours, by our paths. */
function entriesInside<T extends { path: Bytes }>(ours: Bytes, theirs: Bytes, entries: T[]) {
  const inside = new Map<Bytes, T>();
  for (const entry of entries) {
    const absolute = `${theirs}/${entry.path}`;
    if (absolute.startsWith(`${ours}/`)) inside.set(absolute.slice(ours.length + 1), entry);
  }
  return inside;
}

/** Whether we must leave a path alone although it has left our source. */
export function belongsToOthers(others: OtherClaim[], { path, kind }: Placed): boolean {
  return others.some(
    ({ entries, reserved, isNewer }) =>
      (entries.has(path) || reserved.has(path)) && (isNewer || kind === 'folder'),
  );
}
