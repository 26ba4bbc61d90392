import * as os from 'node:os';
import * as path from 'node:path';

/** This user's cache for one feature. It lies outside `cdktf.out`, which the cdktf CLI deletes from. */
export function cacheDirectory(feature: string): string {
  return path.join(
    process.env.GROUNDWORK_CACHE_DIR || path.join(userCacheRoot(), 'cdktf-groundwork'),
    feature,
  );
}

function userCacheRoot(): string {
  if (process.env.XDG_CACHE_HOME) return process.env.XDG_CACHE_HOME;
  if (process.platform === 'win32' && process.env.LOCALAPPDATA) return process.env.LOCALAPPDATA;
  return path.join(os.homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
}
