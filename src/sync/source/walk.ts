import * as fs from 'node:fs';
import { errorCode, UserError } from '../../common/errors';
import { baseName, Bytes, displayName, Kind, toBytes, toLocalPath } from '../entry';
import { groupBy } from '../lists';
import { Patterns } from '../patterns';

const EXCLUDED_BY_DEFAULT =
  /^(\.git|\.terraform|cdktf\.out|\.groundwork-\d+-\w+)$|\.tfstate(\.|$)|\.tfvars(\.json)?$/;

/** The numbers that `Scan.stats` holds for each path. */
export const Stat = { mode: 0, size: 1, inode: 2, modified: 3, changed: 4, count: 5 } as const;

/** Flat arrays, because an unchanged tree is recognised by hashing them, without an object per file. */
export interface Scan {
  /** Sorted within each folder, and each folder before its content. */
  readonly paths: Bytes[];
  readonly stats: Float64Array;
}

export type FileListener = (path: Bytes, size: number) => void;

/** Lists what lies under `root`, without following links. `skippedFolder` is the app's own output. */
export function walk(root: string, exclude: string[], skippedFolder: string, onFile?: FileListener): Scan {
  const [prefix, skipped] = [toBytes(`${root}/`), fs.statSync(skippedFolder, { bigint: true })];
  const excluded = new Patterns(exclude);
  // `!app/**` is no wish to ship a state file: only a negation that names the kind lifts a default.
  const negated = exclude.flatMap((text) => text.match(/(?<=^!).*\S/gm) ?? []);
  const lifted = new Map(
    [...groupBy(negated, (pattern) => excludedKind(baseName(pattern)))].map(([kind, list]) => [
      kind,
      new Patterns(list),
    ]),
  );
  const paths: Bytes[] = [];
  const stats: number[] = [];
  let path: Bytes = '';

  const isSkipped = (local: fs.PathLike, { ino, dev }: fs.Stats) =>
    ino === Number(skipped.ino) &&
    dev === Number(skipped.dev) &&
    fs.statSync(local, { bigint: true }).ino === skipped.ino;

  const visit = (folder: Bytes) => {
    for (const name of fs.readdirSync(toLocalPath(prefix + folder), 'latin1').sort()) {
      path = folder + name;
      const local = toLocalPath(prefix + path);
      const stat = fs.lstatSync(local);
      const kind = kindOf(stat.mode);
      const byDefault = excludedKind(name);
      if (byDefault && !lifted.get(byDefault)?.match(path, kind ?? 'file')) continue;
      if (excluded.match(path, kind ?? 'file')) continue;
      if (!kind)
        throw new UserError(`${displayName(path)} is a socket, pipe or device. Add it to "exclude".`);
      if (kind === 'folder' && isSkipped(local, stat)) continue;
      paths.push(path);
      if (kind === 'folder') {
        // A folder's times change with its excluded files too.
        stats.push(stat.mode, 0, 0, 0, 0);
        visit(`${path}/`);
      } else {
        stats.push(stat.mode, stat.size, stat.ino, stat.mtimeMs, stat.ctimeMs);
        if (kind === 'file') onFile?.(path, stat.size);
      }
    }
  };

  try {
    visit('');
  } catch (error) {
    throw unreadable(path, error);
  }
  return { paths, stats: new Float64Array(stats) };
}

function excludedKind(name: string): string | undefined {
  return EXCLUDED_BY_DEFAULT.exec(name)?.[0];
}

export function kindOf(mode: number): Kind | undefined {
  const format = mode & 0o170000;
  if (format === 0o100000) return 'file';
  if (format === 0o040000) return 'folder';
  return format === 0o120000 ? 'link' : undefined;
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
