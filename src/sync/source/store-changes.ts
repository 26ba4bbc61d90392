import * as fs from 'node:fs';
import { Bytes, toBytes, toLocalPath } from '../entry';
import { FileStore } from './file-store';
import { packName, PackReader, PackWriter } from './packs';
import { permissionsBy, Rule } from './permissions';
import { TreeIndex } from './tree-index';
import { FileListener, Scan, Stat } from './walk';

export interface SourceToStore {
  readonly root: string;
  readonly folder: string;
  readonly rules: Rule[];
}

/** Stores every file, as soon as `scan` finds it. */
export function storeAll(source: SourceToStore, scan: (onFile: FileListener) => Scan): TreeIndex {
  return fillIndex(source, (store) => {
    const index = new TreeIndex(scan((path, size) => store.add({ path, size })));
    return { index, rows: [...index.paths.keys()] };
  });
}

/** Stores the files whose metadata differs from the earlier index. */
export function storeChanges(source: SourceToStore, scan: Scan, earlier: TreeIndex): TreeIndex {
  return fillIndex(source, (store) => {
    const [index, earlierRowOf, rows] = [new TreeIndex(scan), rowFinder(earlier.paths), new Array<number>()];
    index.paths.forEach((path, row) => {
      const earlierRow = earlierRowOf(path);
      if (earlierRow >= 0 && index.reuse(row, earlier, earlierRow)) return;
      rows.push(row);
      if (index.kindAt(row) !== 'file') return;
      const old = earlierRow >= 0 ? earlier.entryAt(earlierRow) : undefined;
      const copy =
        old?.kind === 'file' ? { content: old.content, pack: old.pack, offset: old.offset } : undefined;
      store.add({ path, size: index.sizeAt(row), earlier: copy });
    });
    return { index, rows };
  });
}

/** `begin` names the rows that are still empty, and adds their files to the store in that order. */
function fillIndex(
  { root, folder, rules }: SourceToStore,
  begin: (store: FileStore) => { index: TreeIndex; rows: number[] },
): TreeIndex {
  const [prefix, permissionsOf] = [toBytes(`${root}/`), permissionsBy(rules)];
  const store = new FileStore(prefix, folder);
  try {
    const { index, rows } = begin(store);
    const files = store.finish().values();
    for (const row of rows) {
      const path = index.paths[row]!;
      const kind = index.kindAt(row);
      const stored = kind === 'file' ? files.next().value : undefined;
      const content = kind === 'link' ? linkTarget(prefix + path) : (stored?.content ?? '');
      index.describe(row, permissionsOf(path, kind, index.stat(row, Stat.mode)), content);
      if (stored) index.locate(row, stored);
    }
    return index;
  } finally {
    store.close();
  }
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
  for (let row = 0; row < index.length; row++) {
    const pack = index.packAt(row);
    if (pack) used.set(pack, (used.get(pack) ?? 0) + index.stat(row, Stat.size));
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
