import { isUtf8 } from 'node:buffer';
import { Bytes, displayName, Entry, hashEntries, octal, Ownership } from '../entry';
import { groupBy } from '../lists';
import { Patterns } from '../patterns';
import { PackReader } from './packs';
import { StagedEntry } from './staged-tree';

const MOST_FILES = 1000;
const MOST_GROUPS = 200;
const LARGEST_TEXT = 32 << 10;
const ALL_TEXTS = 1 << 20;

/** A map in which Terraform shows a changed file as one line. Large trees get a line per folder. */
export function listForPlan(entries: Array<Entry & Ownership>): Record<string, string> {
  // An ordinary folder shows through its content, and every line costs Terraform time.
  const speaksForItself = (entry: Entry & Ownership, index: number) =>
    entry.kind !== 'folder' ||
    describePermissions(entry) !== '0755' ||
    !entries[index + 1]?.path.startsWith(`${entry.path}/`);
  if (entries.filter(({ kind }) => kind !== 'folder').length <= MOST_FILES) {
    const listed = entries.filter(speaksForItself);
    if (listed.length <= 2 * MOST_FILES)
      return Object.fromEntries(listed.map((entry) => [keyOf(entry), describe(entry)]));
  }
  const depth = deepestGrouping(entries);
  return Object.fromEntries(
    [...groupBy(entries, ({ path }) => folderAt(path, depth))].map(([folder, members]) => [
      displayName(folder) || './',
      `${members.length} entries ${hashEntries(members).slice(0, 12)}`,
    ]),
  );
}

/** The text of the small text files that match, for Terraform to show line by line. */
export function textsForPlan(entries: StagedEntry[], patterns: string[], packs: PackReader) {
  const texts: Record<string, string> = {};
  if (patterns.length === 0) return texts;
  const chosen = new Patterns(patterns);
  let room = ALL_TEXTS;
  for (const entry of entries) {
    if (entry.kind !== 'file' || entry.size > Math.min(LARGEST_TEXT, room)) continue;
    if (!chosen.match(entry.path, 'file')) continue;
    const bytes = packs.read(entry, Buffer.alloc(entry.size));
    if (!isUtf8(bytes) || bytes.includes(0)) continue;
    texts[keyOf(entry)] = bytes.toString();
    room -= entry.size;
  }
  return texts;
}

export function keyOf({ path, kind }: Pick<Entry, 'path' | 'kind'>): string {
  // cdktf copies maps by assignment, which would swallow this one name.
  return (path === '__proto__' ? './' : '') + displayName(path) + (kind === 'folder' ? '/' : '');
}

export function describePermissions({ mode, owner, group }: Pick<Entry, 'mode'> & Ownership): string {
  return octal(mode) + (owner || group ? ` ${owner ?? ''}:${group ?? ''}` : '');
}

function describe(entry: Entry & Ownership): string {
  if (entry.kind === 'link') return `-> ${displayName(entry.content)}`;
  if (entry.kind === 'folder') return describePermissions(entry);
  return `${describePermissions(entry)} ${Buffer.from(entry.content, 'base64').toString('hex', 0, 6)}`;
}

function deepestGrouping(entries: Entry[]): number {
  const foldersByDepth = groupBy(
    entries.filter(({ kind }) => kind === 'folder'),
    ({ path }) => path.split('/').length,
  );
  let [depth, groups] = [0, 0];
  for (let next; (next = foldersByDepth.get(depth + 1)); depth++) {
    groups += next.length;
    // Top-level names are worth a longer list: without them the plan says nothing.
    if (groups > (depth === 0 ? MOST_FILES : MOST_GROUPS)) break;
  }
  return depth;
}

/** The folder that holds `path`, at most `depth` levels down, with its final slash. */
function folderAt(path: Bytes, depth: number): Bytes {
  let end = 0;
  for (let level = 0, slash; level < depth && (slash = path.indexOf('/', end)) >= 0; level++) end = slash + 1;
  return path.slice(0, end);
}
