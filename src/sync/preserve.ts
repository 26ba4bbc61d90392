import { UserError } from '../common/errors';
import { Bytes, displayName, Entry, parentOf } from './entry';
import { Changes } from './host/changes';
import { Claim } from './host/claim';
import { Patterns } from './patterns';
import { pathsOf } from './shell';

/** The paths that `preserve` leaves to the host. No manifest lists them, so nothing repairs or deletes them. */
export interface Preserved {
  /** The source's matching files and links that the host has, or is going to have. */
  readonly files: Bytes[];
  /** The source's matches that the host lacks, which are created. */
  readonly missing: ReadonlySet<Bytes>;
  /** Those that give way to something of another kind on the host, such as a link in place of a folder. */
  readonly displaced: ReadonlySet<Bytes>;
  /** Matches that the manifest lists from before the pattern was added. */
  readonly released: Bytes[];
}

/** In `entries`, each folder comes before its content. */
export async function findPreserved(claim: Claim, patterns: Patterns, entries: Entry[]): Promise<Preserved> {
  const { manifest, view } = claim;
  const matches = patterns.filter(entries);
  const missing = new Set<Bytes>();
  const displaced = new Set<Bytes>();
  await view.look(pathsOf(matches));
  for (const { path, kind } of matches) {
    const found = view.at(path);
    if (displaced.has(parentOf(path))) displaced.add(path);
    else if (!found) missing.add(path);
    else if (found.kind !== kind) displaced.add(path);
  }
  const released = pathsOf(patterns.filter(manifest.entries.values()));
  const files = matches.filter(({ path, kind }) => kind !== 'folder' && !displaced.has(parentOf(path)));
  return { files: pathsOf(files), missing, displaced, released };
}

/** A file that takes a folder's place, or the reverse, would take preserved content with it. */
export function refuseToClearPreserved(patterns: Patterns, { clear }: Changes): void {
  const [victim] = patterns.filter(clear);
  if (!victim) return;
  throw new UserError(
    `${displayName(victim.path)} on the host matches preserve, but is in the way of the source, which has ` +
      'a file in place of a folder there, or the reverse. Move it away on the host, or change the pattern.',
  );
}
