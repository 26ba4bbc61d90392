import * as fs from 'node:fs';
import { Bytes, toBytes, toLocalPath } from '../entry';
import { packName, PackReader, PackWriter } from './packs';
import { permissionsBy, Rule } from './permissions';
import { FileToStore, storeFiles } from './store-files';
import { TreeIndex } from './tree-index';
import { Stat } from './walk';

/** Fills the index of a fresh scan: from the earlier one where that still holds, and else from the source. */
export function storeChanges(
  root: string,
  index: TreeIndex,
  earlier: TreeIndex | undefined,
  rules: Rule[],
  folder: string,
): void {
  const [prefix, permissionsOf] = [toBytes(`${root}/`), permissionsBy(rules)];
  const describe = (row: number, content: Bytes) =>
    index.describe(
      row,
      permissionsOf(index.paths[row]!, index.kindAt(row), index.stat(row, Stat.mode)),
      content,
    );
  const earlierRowOf = rowFinder(earlier?.paths ?? []);
  const [toRead, rows]: [FileToStore[], number[]] = [[], []];

  index.paths.forEach((path, row) => {
    const earlierRow = earlierRowOf(path);
    if (earlierRow >= 0 && index.reuse(row, earlier!, earlierRow)) return;
    const kind = index.kindAt(row);
    if (kind !== 'file') return describe(row, kind === 'link' ? linkTarget(prefix + path) : '');
    const old = earlierRow >= 0 ? earlier!.entryAt(earlierRow) : undefined;
    const copy =
      old?.kind === 'file' ? { content: old.content, pack: old.pack, offset: old.offset } : undefined;
    toRead.push({ path, size: index.sizeAt(row), earlier: copy });
    rows.push(row);
  });
  storeFiles(prefix, toRead, folder).forEach((stored, at) => {
    describe(rows[at]!, stored.content);
    index.locate(rows[at]!, stored);
  });
}

/**
 * Empties the packs that hold something no longer used, so that no removed secret stays in the stack.
 * Returns the size of each pack that is in use then.
 */
export function repack(folder: string, index: TreeIndex, sizes: Record<string, number>): Map<number, number> {
  const used = bytesInUse(index);
  const wasteful = new Set<number>();
  for (const [pack, bytes] of used) if (bytes < (sizes[packName(pack)] ?? 0)) wasteful.add(pack);
  if (wasteful.size === 0) return used;

  const [reader, writer] = [new PackReader(folder), new PackWriter(folder)];
  for (let row = 0; row < index.length; row++) {
    if (wasteful.has(index.packAt(row))) index.locate(row, writer.addCopy(reader, index.entryAt(row)));
  }
  reader.close();
  writer.flush();
  return bytesInUse(index);
}

function bytesInUse(index: TreeIndex): Map<number, number> {
  const used = new Map<number, number>();
  for (let row = 0; row < index.length;) {
    const pack = index.packAt(row);
    let bytes = used.get(pack) ?? 0;
    do bytes += index.stat(row, Stat.size);
    while (index.packAt(++row) === pack);
    if (pack) used.set(pack, bytes);
  }
  return used;
}

/** Finds paths in a list, without a map for as long as they are asked for in its order. */
function rowFinder(paths: Bytes[]): (path: Bytes) => number {
  let [next, rows]: [number, Map<Bytes, number>?] = [0];
  return (path) => {
    if (paths[next] === path) return next++;
    const row = (rows ??= new Map(paths.map((each, at) => [each, at]))).get(path) ?? -1;
    if (row >= 0) next = row + 1;
    return row;
  };
}

function linkTarget(link: Bytes): Bytes {
  const target = fs.readlinkSync(toLocalPath(link), 'latin1');
  return process.platform === 'win32' ? target.replaceAll('\\', '/') : target;
}
