import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { readChunks, writingTo } from './disk';
import { writeSparse } from './sparse-file';

/**
 * Puts a cached file at `target`, which is `OWN_FOLDER/IDENTITY/NAME`, and removes the earlier images in
 * OWN_FOLDER. It copies only where the file system can neither clone nor link.
 */
export async function handOver(cached: string, target: string): Promise<void> {
  const folder = path.dirname(target);
  await writingTo(folder, async () => {
    await fs.mkdir(folder, { recursive: true });
    const draft = `${folder}.${process.pid}.tmp`;
    await fs.rm(draft, { force: true });
    try {
      await fs
        .copyFile(cached, draft, fs.constants.COPYFILE_FICLONE_FORCE)
        .catch(() => fs.link(cached, draft))
        .catch(() => copyWithHoles(cached, draft));
      // Windows does not rename onto a read-only file.
      if (process.platform === 'win32') await fs.rm(target, { force: true });
      await fs.rename(draft, target);
    } finally {
      // Renaming a link onto another link to the same file leaves both.
      await fs.rm(draft, { force: true });
    }
    for (const name of await fs.readdir(path.dirname(folder))) {
      const other = path.join(path.dirname(folder), name);
      if (other !== folder) await fs.rm(other, { recursive: true, force: true });
    }
  });
}

async function copyWithHoles(cached: string, copy: string): Promise<void> {
  await writeSparse(readChunks(cached), copy);
  await fs.chmod(copy, (await fs.stat(cached)).mode);
}
