import * as os from 'node:os';
import * as path from 'node:path';
import { UserError } from './errors';

/** This user's cache for one feature. It lies outside `cdktf.out`, which the cdktf CLI deletes from. */
export function cacheDirectory(feature: string): string {
  const root = process.env.GROUNDWORK_CACHE_DIR || path.join(userCacheRoot(), 'cdktf-groundwork');
  // Synth, the command and an apply each run in another folder.
  if (!path.isAbsolute(root))
    throw new UserError(`The cache folder must be an absolute path, not "${root}".`);
  return path.join(root, feature);
}

function userCacheRoot(): string {
  if (process.env.XDG_CACHE_HOME) return process.env.XDG_CACHE_HOME;
  if (process.platform === 'win32' && process.env.LOCALAPPDATA) return process.env.LOCALAPPDATA;
  return path.join(os.homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
}
