import { Kind, octal, toText } from '../../sync/entry';
import { GeneratedEntry } from '../../sync/job';
import { readEntries } from '../../sync/source/snapshot';
import { Snapshot } from '../../sync/source/take-snapshot';
import { Generated } from './generated-files';
import { SyncedEntry } from './props';

/** The entries of these kinds, as users see them. A host's own are listed beside the common ones. */
export function syncedEntries(
  snapshot: Snapshot,
  generated: ReadonlyMap<string | undefined, Generated>,
  kinds: Kind[],
): SyncedEntry[] {
  const fromSource = readEntries(snapshot.folder, snapshot)
    .filter(({ kind }) => kinds.includes(kind))
    .map((entry) => describe(entry, entry.kind === 'link' ? { linkTarget: toText(entry.content) } : {}));

  const common = generated.get(undefined)!.entries;
  const isCommon = ({ path, text, mode }: GeneratedEntry) =>
    common.some((other) => other.path === path && other.text === text && other.mode === mode);
  const fromOptions = [...generated].flatMap(([targetName, { entries }]) =>
    entries
      .filter((entry) => kinds.includes(entry.text === undefined ? 'folder' : 'file'))
      .filter((entry) => targetName === undefined || !isCommon(entry))
      .map((entry) => describe(entry, targetName === undefined ? {} : { targetName })),
  );
  return [...fromSource, ...fromOptions].sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
}

function describe({ path, mode, owner, group }: GeneratedEntry, more: Partial<SyncedEntry>): SyncedEntry {
  return { path: toText(path), mode: octal(mode), ...(owner && { owner }), ...(group && { group }), ...more };
}
