import * as fs from 'node:fs';
import { errorCode, UserError } from '../../common/errors';
import { fileStamp, STAMP_LENGTH } from '../../common/file-stamp';
import { Bytes, displayName, Kind, kindOf, toBytes, toLocalPath } from '../entry';
import { exclusionsBy } from './exclusions';

/** The user's local folder or file. */
export interface Source {
  /** From the working directory. */
  readonly path: string;
  /** What else decides its entries. */
  readonly selection: string[];
  /** Matching patterns is slow, so `wasIncluded` says by an entry's `nameOf` that it has passed them before. */
  scan(wasIncluded: (name: Bytes) => boolean): Scan;
  localPathOf(path: Bytes): Bytes;
}

/** An entry of a source, as far as its metadata goes. */
export interface Scanned {
  readonly path: Bytes;
  readonly kind: Kind;
  readonly mode: number;
  readonly size: number;
}

/** Equal to no stamp, not even to itself. */
const NO_STAMP: number[] = Array(STAMP_LENGTH).fill(NaN);

export class Scan {
  /** Sorted within each folder, and each folder before its content. */
  readonly entries: Scanned[] = [];
  private room = new Float64Array(64 * STAMP_LENGTH);
  private readonly startedAt = Date.now();

  /** The entries' stamps, end to end. */
  get stamps(): Float64Array {
    return this.room.subarray(0, this.entries.length * STAMP_LENGTH);
  }

  add(path: Bytes, kind: Kind, stat: fs.Stats): void {
    const end = this.entries.length * STAMP_LENGTH;
    if (end === this.room.length) {
      const full = this.room;
      this.room = new Float64Array(2 * end);
      this.room.set(full);
    }
    this.room.set(fileStamp(stat, this.startedAt) ?? NO_STAMP, end);
    this.entries.push({ path, kind, mode: stat.mode & 0o7777, size: kind === 'file' ? stat.size : 0 });
  }
}

export function nameOf(path: Bytes, kind: Kind): Bytes {
  return kind === 'folder' ? `${path}/` : path;
}

/** What lies under `root`, without following links. `skippedFolder` is the app's own output. */
export function folderSource(root: string, exclude: string[], skippedFolder: string): Source {
  const prefix = toBytes(`${root}/`);
  const isExcluded = exclusionsBy(exclude);
  const skipped = fs.statSync(skippedFolder, { bigint: true, throwIfNoEntry: false });
  // Large inode numbers are exact only as a bigint, which is slower to ask for.
  const isSkipped = (path: Bytes, { ino, dev }: fs.Stats) =>
    ino === Number(skipped?.ino) &&
    dev === Number(skipped?.dev) &&
    fs.statSync(toLocalPath(prefix + path), { bigint: true }).ino === skipped?.ino;

  function scan(wasIncluded: (name: Bytes) => boolean): Scan {
    const found = new Scan();
    let current: Bytes = '';
    const addContent = (folder: Bytes) => {
      for (const name of fs.readdirSync(toLocalPath(prefix + folder), 'latin1').sort()) {
        const path = (current = folder + name);
        const stat = fs.lstatSync(toLocalPath(prefix + path));
        const kind = kindOf(stat.mode);
        if (!wasIncluded(nameOf(path, kind ?? 'file')) && isExcluded(path, kind ?? 'file')) continue;
        if (!kind)
          throw new UserError(`${displayName(path)} is a socket, pipe or device. Add it to "exclude".`);
        if (kind === 'folder' && isSkipped(path, stat)) continue;
        found.add(path, kind, stat);
        if (kind === 'folder') addContent(`${path}/`);
      }
    };
    try {
      addContent('');
    } catch (error) {
      throw unreadable(current, error);
    }
    return found;
  }
  return { path: root, selection: exclude, scan, localPathOf: (path) => prefix + path };
}

/** One file, which may be reached through links, under the name that it gets on the host. */
export function fileSource(file: string, name: string): Source {
  function scan(): Scan {
    const found = new Scan();
    found.add(toBytes(name), 'file', fs.statSync(file));
    return found;
  }
  return { path: file, selection: [name], scan, localPathOf: () => toBytes(file) };
}

/** For a sync that has only generated files. */
export const NO_SOURCE: Source = {
  path: '',
  selection: [],
  scan: () => new Scan(),
  localPathOf: (path) => path,
};

export function linkTarget(source: Source, link: Bytes): Bytes {
  const target = fs.readlinkSync(toLocalPath(source.localPathOf(link)), 'latin1');
  return process.platform === 'win32' ? target.replaceAll('\\', '/') : target;
}

export function unreadable(path: Bytes, error: unknown): unknown {
  const code = errorCode(error);
  if (!code) return error;
  return new UserError(
    path
      ? `${displayName(path)} cannot be read (${code}). Make it readable, or leave it out.`
      : `the folder cannot be read (${code}).`,
  );
}
