import * as fs from 'node:fs';
import * as path from 'node:path';

/** Everything below `folder` but its real folders, by slash-separated name. Symlinks are not followed. */
export function filesUnder(folder: string, prefix = ''): string[] {
  return fs
    .readdirSync(path.join(folder, prefix), { withFileTypes: true })
    .flatMap((entry) =>
      entry.isDirectory() ? filesUnder(folder, `${prefix}${entry.name}/`) : prefix + entry.name,
    );
}
