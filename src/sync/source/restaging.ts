import * as fs from 'node:fs';
import { Bytes, kindOf, toBytes, toLocalPath } from '../entry';
import { FileStore } from './file-store';
import { IndexDraft } from './index-draft';
import { listForPlan, textsForPlan } from './listing';
import { packName, PackReader, PackWriter } from './packs';
import { permissionsBy, Rule } from './permissions';
import type { SourceOptions } from './stage-source';
import { Summary, writeTree } from './staged-tree';
import { Column, rowText, TreeIndex } from './tree-index';

/** Stores a source's changed files while the walk goes on, and then writes the new tree. */
export class Restaging {
  private readonly prefix: Bytes;
  private readonly store: FileStore;

  constructor(
    root: string,
    private readonly folder: string,
    private readonly draft: IndexDraft,
  ) {
    this.prefix = toBytes(`${root}/`);
    this.store = new FileStore(this.prefix, folder);
  }

  addFile(path: Bytes, size: number, earlierRow?: number): void {
    const old = earlierRow === undefined ? undefined : this.draft.earlier!.entryAt(earlierRow);
    if (old?.kind !== 'file') return this.store.add([path, size]);
    this.store.add([path, size, { content: old.content, pack: old.pack, offset: old.offset }]);
  }

  finish({ rules, showDiff }: SourceOptions, earlierSizes: Summary['sizes']): Summary {
    const index = this.completeIndex(rules);
    const packSizes = repack(this.folder, index, earlierSizes);
    const forPlan = { ...listForPlan(index), texts: textsForPlan(index, showDiff, this.folder) };
    return writeTree(this.folder, index, forPlan, packSizes);
  }

  close(): void {
    this.store.close();
  }

  private completeIndex(rules: Rule[]): TreeIndex {
    const [files, permissionsOf] = [this.store.finish(), permissionsBy(rules)];
    return this.draft.finish((path, mode) => {
      if (path === '') return { text: '' };
      const kind = kindOf(mode)!;
      const stored = kind === 'file' ? files.next().value : undefined;
      const content = kind === 'link' ? linkTarget(this.prefix + path) : (stored?.content ?? '');
      return { text: rowText(path, kind, permissionsOf(path, kind, mode), content), location: stored };
    });
  }
}

/**
 * Empties the packs that hold something no longer used, so that no removed secret stays in the stack.
 * Returns the size of each pack that is in use then.
 */
function repack(folder: string, index: TreeIndex, sizes: Summary['sizes']): Map<number, number> {
  const used = bytesInUse(index);
  const wasteful = new Set<number>();
  for (const [pack, bytes] of used) if (bytes < (sizes[packName(pack)] ?? 0)) wasteful.add(pack);
  if (wasteful.size === 0) return used;

  const [reader, writer] = [new PackReader(folder), new PackWriter(folder)];
  for (let row = 0; row < index.length; row++) {
    if (!wasteful.has(index.at(row, Column.pack))) continue;
    index.locate(row, writer.addCopy(reader, index.entryAt(row)));
  }
  reader.close();
  writer.flush();
  return bytesInUse(index);
}

function bytesInUse(index: TreeIndex): Map<number, number> {
  const used = new Map<number, number>();
  for (let row = 0; row < index.length; row++) {
    const pack = index.at(row, Column.pack);
    if (pack) used.set(pack, (used.get(pack) ?? 0) + index.at(row, Column.size));
  }
  return used;
}

function linkTarget(link: Bytes): Bytes {
  const target = fs.readlinkSync(toLocalPath(link), 'latin1');
  return process.platform === 'win32' ? target.replaceAll('\\', '/') : target;
}
