import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { errorCode } from '../common/errors';
import { removeIfEmpty } from './disk';

const HEARTBEAT_MS = 5_000;
const ABANDONED_AFTER_MS = 60_000;
const HOST = encodeURIComponent(os.hostname());

/**
 * Takes the lock at `folder` and returns its release, or nothing while a living process holds it.
 *
 * A lock is a folder with one file that is named after its owner. Renaming onto a folder and removing one
 * both fail unless it is empty, so two processes that find the same dead owner cannot both win.
 */
export function tryLock(folder: string): (() => void) | undefined {
  for (const owner of ownersOf(folder)) {
    if (isAlive(path.join(folder, owner))) return undefined;
    fs.rmSync(path.join(folder, owner), { force: true });
  }
  removeIfEmpty(folder);

  const owner = `${process.pid}@${HOST}@${randomUUID()}`;
  const draft = fs.mkdtempSync(`${folder}-`);
  try {
    fs.writeFileSync(path.join(draft, owner), '');
    fs.renameSync(draft, folder);
  } catch (error) {
    fs.rmSync(draft, { recursive: true });
    if (['ENOTEMPTY', 'EEXIST'].includes(errorCode(error) ?? '') || fs.existsSync(folder)) return undefined;
    throw error;
  }
  const file = path.join(folder, owner);
  const heartbeat = setInterval(() => fs.utimes(file, new Date(), new Date(), () => {}), HEARTBEAT_MS);
  return () => {
    clearInterval(heartbeat);
    fs.rmSync(file, { force: true });
    removeIfEmpty(folder);
  };
}

function ownersOf(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw error;
  }
}

function isAlive(ownerFile: string): boolean {
  const lastBeat = fs.statSync(ownerFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - lastBeat > ABANDONED_AFTER_MS) return false;
  const [pid, host] = path.basename(ownerFile).split('@');
  try {
    return host !== HOST || process.kill(Number(pid), 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}
