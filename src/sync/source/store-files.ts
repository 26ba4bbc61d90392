import { errorCode, UserError } from '../../common/errors';
import { Bytes, displayName, toLocalPath } from '../entry';
import { PackWriter, Stored } from './packs';
import { unreadable } from './walk';

export interface FileToStore {
  readonly path: Bytes;
  readonly size: number;
  readonly earlier?: Stored;
}

/** Hashes the files under `prefix` and copies them into packs in `folder`. */
export function storeFiles(prefix: Bytes, files: FileToStore[], folder: string): Stored[] {
  const writer = new PackWriter(folder);
  const stored = files.map(({ path, size, earlier }) => {
    try {
      return writer.addFile(toLocalPath(prefix + path), size, earlier);
    } catch (error) {
      if (error instanceof UserError) throw new UserError(`${displayName(path)} ${error.message}`);
      throw errorCode(error) === 'ENOSPC' ? error : unreadable(path, error);
    }
  });
  writer.flush();
  return stored;
}
