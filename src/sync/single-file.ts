import { UserError } from '../common/errors';
import { displayName } from './entry';
import { Changes } from './host/changes';
import { SyncJob } from './job';

/** `cp file /etc/nginx` puts the file into that folder, so a user who writes the like has no wish to lose it. */
export function refuseToReplaceFolder(
  { isSingleFile, destination }: SyncJob,
  { clear, create }: Changes,
): void {
  const [file] = create;
  if (!isSingleFile || !clear.some(({ path, kind }) => path === file?.path && kind === 'folder')) return;
  throw new UserError(
    `${destination}/${displayName(file!.path)} is a folder on the host. ` +
      "A SyncedFile's destination ends with the file's own name.",
  );
}
