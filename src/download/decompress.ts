import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { errorCode, errorMessage, UserError } from '../common/errors';
import { MIB, writeAt } from './disk';
import { Compression } from './file-name';
import { noteSpent } from './spent-chunks';

/** The system's programs, because the JavaScript decoders of these formats miss damage. */
const PROGRAMS = {
  xz: { program: 'xz', options: ['--threads=1'] },
  zst: { program: 'zstd', options: ['--long=31'] },
  bz2: { program: 'bzip2', options: [] },
};

/** Fails now, and not after a long download. */
export function requireDecompressor(compression: Compression): void {
  if (compression === 'gz') return;
  const { program } = PROGRAMS[compression];
  if (spawnSync(program, ['--help'], { stdio: 'ignore' }).error) {
    throw new UserError(
      `Unpacking a .${compression} file needs the program "${program}", which is not on the PATH. ` +
        'Install it, or set keepCompressed.',
    );
  }
}

/** Unpacks `source` into the new file `target`, and returns the SHA-256 of the result. */
export async function decompress(compression: Compression, source: string, target: string): Promise<string> {
  const invalid = (detail: string) =>
    new UserError(
      `The download is not a valid .${compression} file (${detail.trim()}). ` +
        'If only its name suggests that, set keepCompressed.',
    );
  if (compression === 'gz') {
    const output = pipeline(fs.createReadStream(source), createGunzip({ chunkSize: MIB / 4 }), () => {});
    return writeSparse(output, target).catch((error) => {
      throw errorCode(error)?.startsWith('Z_') ? invalid(errorMessage(error)) : error;
    });
  }
  const { program, options } = PROGRAMS[compression];
  const input = fs.openSync(source, 'r');
  const child = spawn(program, ['-dc', ...options], { stdio: [input, 'pipe', 'pipe'] });
  fs.closeSync(input);
  const [hex, complaint, [status, signal]] = await Promise.all([
    writeSparse(child.stdout as Readable, target),
    text(child.stderr as Readable),
    once(child, 'close'),
  ]);
  if (signal) throw new UserError(`${program} was ended by ${signal} while it unpacked the download.`);
  if (status !== 0) throw invalid(complaint);
  return hex;
}

/** Raw disk images are mostly zeros, which need no room as holes. */
async function writeSparse(chunks: Readable, target: string): Promise<string> {
  const hash = createHash('sha256');
  const zeros = Buffer.alloc(MIB);
  const descriptor = fs.openSync(target, 'w', 0o644);
  try {
    let length = 0;
    for await (const chunk of chunks as AsyncIterable<Buffer>) {
      if (!chunk.equals(zeros.subarray(0, chunk.length))) writeAt(descriptor, chunk, length);
      hash.update(chunk);
      length += chunk.length;
      noteSpent(chunk);
    }
    fs.ftruncateSync(descriptor, length);
    return hash.digest('hex');
  } finally {
    fs.closeSync(descriptor);
  }
}
