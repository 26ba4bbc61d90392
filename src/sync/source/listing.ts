import { isUtf8 } from 'node:buffer';
import { createHash, Hash } from 'node:crypto';
import { Bytes, displayName, Entry, octal, Ownership } from '../entry';
import { groupBy } from '../lists';
import { Patterns } from '../patterns';
import { PackReader } from './packs';
import { ROOT, TreeIndex } from './tree-index';

const MOST_FILES = 1000;
const MOST_GROUPS = 200;
const LARGEST_TEXT = 32 << 10;
const ALL_TEXTS = 1 << 20;

/**
 * The listing is a JSON object in which Terraform shows a changed file as one line. Large trees get a line
 * per folder. It stays text, since Terraform copies and checks a map's members many times in each run.
 */
export function listForPlan(index: TreeIndex): { listing: string; fileCount: number } {
  const folders: Bytes[] = [];
  for (let row = ROOT + 1; row < index.length; row++) {
    if (index.kindAt(row) === 'folder') folders.push(index.pathAt(row));
  }
  const fileCount = index.length - 1 - folders.length;
  const byName = fileCount <= MOST_FILES ? linesByName(index.entries()) : undefined;
  const lines =
    byName && byName.length <= 2 * MOST_FILES ? byName : linesByFolder(index, deepestGrouping(folders));
  return { listing: JSON.stringify(Object.fromEntries(lines)), fileCount };
}

/** The text of the small text files that match, for Terraform to show line by line. */
export function textsForPlan(index: TreeIndex, patterns: string[], folder: string) {
  const texts: Record<string, string> = {};
  if (patterns.length === 0) return texts;
  const [chosen, packs] = [new Patterns(patterns), new PackReader(folder)];
  let room = ALL_TEXTS;
  for (const entry of index.entries()) {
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
function linesByFolder(index: TreeIndex, depth: number): string[][] {
  const groups = new Map<Bytes, { count: number; sum: Hash }>();
  const add = (folder: Bytes, from: number, to: number) => {
    if (from === to) return;
    const { count, sum } = groups.get(folder) ?? { count: 0, sum: createHash('sha256') };
    groups.set(folder, { count: count + to - from, sum: sum.update(index.textOf(from, to)) });
  };
  const addContent = (folder: Bytes, folderRow: number, levelsLeft: number) => {
    let from = folderRow + 1;
    for (const row of levelsLeft > 0 ? index.childrenOf(folderRow) : []) {
      if (index.after(row) === row + 1) continue;
      add(folder, from, row + 1);
      addContent(`${index.pathAt(row)}/`, row, levelsLeft - 1);
      from = index.after(row);
    }
    add(folder, from, index.after(folderRow));
  };
  addContent('', ROOT, depth);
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
  let [depth, groups] = [0, 0];
  for (let next; (next = foldersByDepth.get(depth + 1)); depth++) {
    groups += next.length;
    // Top-level names are worth a longer list: without them the plan says nothing.
    if (groups > (depth === 0 ? MOST_FILES : MOST_GROUPS)) break;
  }
  return depth;
}
