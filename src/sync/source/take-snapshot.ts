import * as fs from 'node:fs';
import { STAMP_LENGTH } from '../../common/file-stamp';
import { Bytes } from '../entry';
import { listForPlan, textsForPlan } from './listing';
import { repack } from './packs';
import { CheckedPermissionRule, permissionsBy } from './permissions';
import { readLastSnapshot, rowsOf, SnapshotEntry, Summary, writeSnapshot } from './snapshot';
import { linkTarget, nameOf, Scanned, Source } from './scan';
import { writePacks } from './write-packs';

export interface SnapshotOptions {
  readonly permissions: CheckedPermissionRule[];
  readonly showDiff: string[];
}

export interface Snapshot extends Summary {
  readonly folder: string;
  readonly scanned: Scanned[];
}

/**
 * Brings the copy of `source` in `folder` up to date, reading only files whose metadata has changed.
 * A folder serves one source with one set of options.
 */
export function takeSnapshot(source: Source, options: SnapshotOptions, folder: string): Snapshot {
  const last = readLastSnapshot(folder);
  const findIncluded = finderIn(last?.names ?? []);
  const { entries: scanned, stamps } = source.scan((name) => findIncluded(name) !== undefined);

  // Where each entry is in the last snapshot, if it has not changed since.
  const find = finderIn(last?.names ?? []);
  const unchangedAt = scanned.map(({ path, kind }, at) => {
    const lastAt = find(nameOf(path, kind));
    return last && lastAt !== undefined && isSameStamp(stamps, at, last.stamps, lastAt) ? lastAt : undefined;
  });
  if (last?.names.length === scanned.length && !unchangedAt.includes(undefined)) {
    return { ...last.summary, folder, scanned };
  }

  const lastEntries = last?.entries() ?? [];
  const permissionsOf = permissionsBy(options.permissions);
  const unread: SnapshotEntry[] = [];
  const entries = scanned.map(({ path, kind, size, mode: localMode }, at) => {
    const lastAt = unchangedAt[at];
    if (lastAt !== undefined) return lastEntries[lastAt]!;
    const { mode, explicit, owner, group } = permissionsOf(path, kind, localMode);
    const content = kind === 'link' ? linkTarget(source, path) : '';
    const entry = { path, kind, mode, explicit, owner, group, size, content, pack: 0, offset: 0 };
    if (kind === 'file') unread.push(entry);
    return entry;
  });

  fs.mkdirSync(folder, { recursive: true });
  writePacks(folder, unread, source.localPathOf);
  repack(folder, entries, last?.summary.sizes ?? {});
  const rows = rowsOf(entries);
  const forPlan = { ...listForPlan(entries, rows), texts: textsForPlan(entries, options.showDiff, folder) };
  return { ...writeSnapshot(folder, { entries, rows, stamps }, forPlan), folder, scanned };
}

/** Finds the positions of names that are asked for in the order of a scan, which `names` has too. */
function finderIn(names: Bytes[]): (name: Bytes) => number | undefined {
  // A folder's content comes before the folder's next neighbour, whatever that is called.
  const sortKey = (name: Bytes) => name.replaceAll('/', '\0');
  let next = 0;
  return (name) => {
    while (next < names.length && names[next] !== name && sortKey(names[next]!) < sortKey(name)) next++;
    return names[next] === name ? next++ : undefined;
  };
}

function isSameStamp(stamps: Float64Array, at: number, lastStamps: Float64Array, lastAt: number): boolean {
  for (let part = 0; part < STAMP_LENGTH; part++) {
    if (stamps[at * STAMP_LENGTH + part] !== lastStamps[lastAt * STAMP_LENGTH + part]) return false;
  }
  return true;
}
