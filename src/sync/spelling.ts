// Disks such as a Mac's take names that differ only in case or in Unicode form for one name.
import { baseName, Bytes, displayName, Entry, parentOf, toBytes, toText } from './entry';
import { Claim } from './host/claim';
import { Update } from './host/manifest';
import { pathsOf, quote } from './shell';

/** The new path of each entry whose name has only been spelt differently, by its old path. Folders come first. */
export type Respellings = ReadonlyMap<Bytes, Bytes>;

/** Finds the `leftovers` that are the very files which the host shows under a new path. */
export async function findRespellings(
  claim: Claim,
  wanted: Entry[],
  leftovers: Set<Bytes>,
): Promise<Respellings> {
  const { session, manifest, view } = claim;
  const respellings = new Map<Bytes, Bytes>();
  const unexplained = pathsOf(wanted).filter((path) => !manifest.entries.has(path) && view.at(path));
  if (unexplained.length === 0) return respellings;
  const recorded = [...leftovers].filter((path) => manifest.entries.has(path));
  const oldPaths = new Map(recorded.map((path) => [folded(path), path]));
  const pairs = unexplained.flatMap((path) => {
    const old = oldPaths.get(folded(path));
    return old !== undefined && view.at(old) ? [{ old, path }] : [];
  });
  const hasTwoNames = ({ old, path }: (typeof pairs)[number]) =>
    baseName(old) !== baseName(path) &&
    session.ask(`count_listed ${quote(`./${old}`)} ${quote(`./${path}`)}`);
  const answers = await Promise.all(pairs.map(hasTwoNames));
  pairs.forEach(({ old, path }, index) => {
    const isSameFolder = (respellings.get(parentOf(old)) ?? parentOf(old)) === parentOf(path);
    if (isSameFolder && answers[index] !== '2\n') respellings.set(old, path);
  });
  return respellings;
}

/** Moves the records to their new paths. */
export function respeltRecords({ manifest }: Claim, respellings: Respellings): Update {
  const set = [...respellings].map(([old, path]) => ({ ...manifest.entries.get(old)!, path }));
  return { drop: [...respellings.keys()], set };
}

export function respell(claim: Claim, respellings: Respellings, records: Update): void {
  if (respellings.size === 0) return;
  const commands = [...respellings]
    .filter(([old, path]) => baseName(old) !== baseName(path))
    .map(([old, path]) => `respell ${quote(`./${old}`)} ${quote(`./${path}`)}\n`);
  claim.session.run(commands.join(''));
  claim.record(records);
}

/** Stops the session if the source has two names that the open stage's disk cannot tell apart. */
export function requireDistinctNames({ session }: Claim, entries: Entry[]): void {
  const seen = new Map<string, Bytes>();
  for (const { path } of entries) {
    const key = folded(path);
    const twin = seen.get(key);
    seen.set(key, path);
    if (twin === undefined || baseName(twin) === baseName(path)) continue;
    const message =
      `The source has both ${displayName(twin)} and ${displayName(path)}, which are one name on the host's disk. ` +
      'Rename or exclude one.';
    session.run(
      `require_distinct ${[baseName(twin), baseName(path), toBytes(message)].map(quote).join(' ')}`,
    );
  }
}

function folded(path: Bytes): string {
  return toText(path).normalize('NFD').toLowerCase();
}
