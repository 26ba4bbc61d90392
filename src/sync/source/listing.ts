import { isUtf8 } from 'node:buffer';
import { createHash, Hash } from 'node:crypto';
import { Bytes, displayName, Entry, octal, Ownership, parentOf } from '../entry';
import { groupBy, memoized } from '../lists';
import { Patterns } from '../patterns';
import { PackReader } from './packs';
import { endOfRow, SnapshotEntry } from './snapshot';

const MOST_FILES = 1000;
const MOST_GROUPS = 200;
const LARGEST_TEXT = 32 << 10;
const ALL_TEXTS = 1 << 20;

/**
 * The listing is a JSON object in which Terraform shows a changed file as one line. Large trees get a line
 * per folder. It stays text, since Terraform copies and checks a map's members many times in each run.
 */
export function listForPlan(entries: SnapshotEntry[], rows: Buffer): { listing: string; fileCount: number } {
  const folders = entries.filter(({ kind }) => kind === 'folder').map(({ path }) => path);
  const fileCount = entries.length - folders.length;
  const byName = fileCount <= MOST_FILES ? linesByName(entries) : undefined;
  const lines =
    byName && byName.length <= 2 * MOST_FILES
      ? byName
      : linesByFolder(entries, rows, deepestGrouping(folders));
  return { listing: JSON.stringify(Object.fromEntries(lines)), fileCount };
}

/** The text of the small text files that match, for Terraform to show line by line. */
export function textsForPlan(entries: SnapshotEntry[], patterns: string[], folder: string) {
  const texts: Record<string, string> = {};
  if (patterns.length === 0) return texts;
  const chosen = new Patterns(patterns);
  const packs = new PackReader(folder);
  let room = ALL_TEXTS;
  for (const entry of entries) {
    if (entry.kind !== 'file' || entry.size > Math.min(LARGEST_TEXT, room)) continue;
    if (!chosen.match(entry.path, 'file')) continue;
    const bytes = packs.read(entry, Buffer.alloc(entry.size));
    if (!isUtf8(bytes) || bytes.includes(0)) continue;
    texts[keyOf(entry)] = bytes.toString();
    room -= entry.size;
  }
  packs.close();
  return texts;
}

export function keyOf({ path, kind }: Pick<Entry, 'path' | 'kind'>): string {
  // cdktf copies maps by assignment, which would swallow this one name.
  return (path === '__proto__' ? './' : '') + displayName(path) + (kind === 'folder' ? '/' : '');
}

export function describePermissions({ mode, owner, group }: Pick<Entry, 'mode'> & Ownership): string {
  return octal(mode) + (owner || group ? ` ${owner ?? ''}:${group ?? ''}` : '');
}

function linesByName(entries: Array<Entry & Ownership>): string[][] {
  // An ordinary folder shows through its content.
  const speaksForItself = (entry: Entry & Ownership, at: number) =>
    entry.kind !== 'folder' ||
    describePermissions(entry) !== '0755' ||
    !entries[at + 1]?.path.startsWith(`${entry.path}/`);
  return entries.filter(speaksForItself).map((entry) => [keyOf(entry), describe(entry)]);
}

/** A line for each folder down to `depth`. The deepest ones take in all that lies below them. */
function linesByFolder(entries: SnapshotEntry[], rows: Buffer, depth: number): string[][] {
  const groupOf = memoized(
    (parent) =>
      parent &&
      parent
        .split('/', depth)
        .map((name) => `${name}/`)
        .join(''),
  );
  const folders = entries.map(({ path }) => groupOf(parentOf(path)));
  const groups = new Map<Bytes, { count: number; sum: Hash }>();
  let start = 0;
  let end = 0;
  folders.forEach((folder, at) => {
    if (!groups.has(folder)) groups.set(folder, { count: 0, sum: createHash('sha256') });
    const group = groups.get(folder)!;
    group.count++;
    end = endOfRow(rows, end);
    if (folders[at + 1] === folder) return;
    group.sum.update(rows.subarray(start, end));
    start = end;
  });
  return [...groups].map(([folder, { count, sum }]) => [
    displayName(folder) || './',
    `${count} entries ${sum.digest('hex').slice(0, 12)}`,
  ]);
}

function describe(entry: Entry & Ownership): string {
  if (entry.kind === 'link') return `-> ${displayName(entry.content)}`;
  if (entry.kind === 'folder') return describePermissions(entry);
  return `${describePermissions(entry)} ${Buffer.from(entry.content, 'base64').toString('hex', 0, 6)}`;
}

function deepestGrouping(folders: Bytes[]): number {
  const foldersByDepth = groupBy(folders, (path) => path.split('/').length);
  let depth = 0;
  let groups = 0;
  for (let next; (next = foldersByDepth.get(depth + 1)); depth++) {
    groups += next.length;
    // Top-level names are worth a longer list: without them the plan says nothing.
    if (groups > (depth === 0 ? MOST_FILES : MOST_GROUPS)) break;
  }
  return depth;
}
