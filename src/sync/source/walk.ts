import * as fs from 'node:fs';
import { errorCode, UserError } from '../../common/errors';
import { Bytes, displayName, kindOf, toBytes, toLocalPath } from '../entry';
import { exclusionsBy } from './exclusions';
import { IndexDraft } from './index-draft';
import { ROOT } from './tree-index';

/**
 * Linux's numbers for ext4, XFS, Btrfs, ZFS and tmpfs, where a folder's times change with its names.
 * FAT, overlays and shared folders do not promise that.
 */
const DATING_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0x01021994];

const NO_ROW = -1;

export interface WalkOptions {
  readonly exclude: string[];
  /** The app's own output. */
  readonly skippedFolder: string;
  /** Called for each file that is new or has other metadata, with its row in the earlier index. */
  readonly onFile: (path: Bytes, size: number, earlierRow?: number) => void;
}

/** Fills `draft` with what lies under `root`, without following links. */
export function walk(root: string, draft: IndexDraft, { exclude, skippedFolder, onFile }: WalkOptions): void {
  const [prefix, earlier, isExcluded] = [toBytes(`${root}/`), draft.earlier, exclusionsBy(exclude)];
  const skipped = fs.statSync(skippedFolder, { bigint: true });
  let current: Bytes = '';
  let datingDevice: number | undefined;

  const look = (path: Bytes) => fs.lstatSync(toLocalPath(prefix + (current = path)));

  const isSkipped = (path: Bytes, { ino, dev }: fs.Stats) =>
    ino === Number(skipped.ino) &&
    dev === Number(skipped.dev) &&
    fs.statSync(toLocalPath(prefix + path), { bigint: true }).ino === skipped.ino;

  const visit = (path: Bytes, stat: fs.Stats, row: number) => {
    const kind = kindOf(stat.mode);
    if (!kind) throw new UserError(`${displayName(path)} is a socket, pipe or device. Add it to "exclude".`);
    if (kind === 'folder') {
      if (!isSkipped(path, stat)) visitFolder(path, stat, row);
    } else if (row === NO_ROW || !draft.keep(row, stat)) {
      draft.add(path, stat);
      if (kind === 'file') onFile(path, stat.size, row === NO_ROW ? undefined : row);
    }
  };

  const visitFolder = (path: Bytes, stat: fs.Stats, row: number) => {
    const [ownRow, isDated] = [draft.length, stat.dev === datingDevice];
    // Times that prove nothing would only make the index differ.
    if (!isDated) stat.size = stat.ino = stat.mtimeMs = stat.ctimeMs = 0;
    const isKept = row !== NO_ROW && draft.keep(row, stat);
    if (!isKept) draft.add(path, stat);
    if (isKept && isDated) recall(row);
    else list(path && `${path}/`, row);
    draft.endFolder(ownRow);
  };

  const recall = (folder: number) => {
    for (const row of earlier!.childrenOf(folder)) {
      const path = earlier!.pathAt(row);
      visit(path, look(path), row);
    }
  };

  const list = (folder: Bytes, row: number) => {
    const known = row === NO_ROW ? [] : earlier!.childrenOf(row);
    let next = 0;
    for (const name of fs.readdirSync(toLocalPath(prefix + folder), 'latin1').sort()) {
      const path = folder + name;
      const stat = look(path);
      if (isExcluded(path, name, kindOf(stat.mode) ?? 'file')) continue;
      // Both lists are sorted.
      let knownPath;
      while (next < known.length && (knownPath = earlier!.pathAt(known[next]!)) < path) next++;
      visit(path, stat, knownPath === path ? known[next++]! : NO_ROW);
    }
  };

  try {
    const stat = fs.statSync(root);
    if (process.platform === 'linux' && DATING_FILE_SYSTEMS.includes(fs.statfsSync(root).type)) {
      datingDevice = stat.dev;
    }
    visitFolder('', stat, earlier ? ROOT : NO_ROW);
  } catch (error) {
    throw unreadable(current, error);
  }
}

export function unreadable(path: Bytes, error: unknown): unknown {
  const code = errorCode(error);
  if (!code) return error;
  return new UserError(
    path
      ? `${displayName(path)} cannot be read (${code}). Make it readable, or add it to "exclude".`
      : `the folder cannot be read (${code}).`,
  );
}
