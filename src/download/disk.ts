import * as fs from 'node:fs';
import { errorCode, errorMessage, UserError } from '../common/errors';
import { formatSize } from '../common/format-size';

export const MIB = 1024 * 1024;
/** For reading and unpacking files. */
export const CHUNK_SIZE = MIB / 4;

export function readChunks(file: string, start = 0): fs.ReadStream {
  return fs.createReadStream(file, { start, highWaterMark: CHUNK_SIZE });
}

/** Gives fewer bytes at the end of the file. */
export function readAt(file: string, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  const descriptor = fs.openSync(file, 'r');
  try {
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, length, position));
  } finally {
    fs.closeSync(descriptor);
  }
}

export function writeAt(descriptor: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length;) {
    done += fs.writeSync(descriptor, bytes, done, bytes.length - done, position + done);
  }
}

/** A stored record, or nothing when it is missing or damaged. */
export function readRecord<T extends { version: number }>(file: string): T | undefined {
  try {
    const record = JSON.parse(fs.readFileSync(file, 'utf8'));
    return typeof record?.version === 'number' ? record : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It is gone already, or in use.
  }
}

export function requireSpace(folder: string, bytes: number): void {
  const { blocks, bavail, bsize } = fs.statfsSync(folder);
  // Some network file systems report no size at all.
  if (blocks > 0 && bavail * bsize < bytes) {
    throw diskFull(folder, `${formatSize(bytes)} are needed and ${formatSize(bavail * bsize)} are free`);
  }
}

/** Runs `work`, and words the failures of the disk under `folder` for the user. */
export async function writingTo<T>(folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '')) throw diskFull(folder, errorMessage(error));
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new UserError(`Cannot write to ${folder}: ${errorMessage(error)}`);
  }
}

function diskFull(folder: string, detail: string): UserError {
  return new UserError(
    `The disk that holds ${folder} is full: ${detail}. ` +
      'Free some space, for instance with `groundwork fetch --prune`, or set cacheDirectory.',
  );
}
