import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { UserError } from '../../common/errors';
import { Compression } from '../file-name';
import { FormatError } from './byte-reader';
import { gunzip } from './deflate';

/** The system's programs, because the JavaScript decoders of these formats miss damage. */
const PROGRAMS = {
  xz: { program: 'xz', options: ['--threads=1'] },
  zst: { program: 'zstd', options: ['--long=31'] },
  bz2: { program: 'bzip2', options: [] },
};

export function requireDecompressor(compression: Compression): void {
  if (compression === 'gz') return;
  const { program } = PROGRAMS[compression];
  if (spawnSync(program, ['--help'], { stdio: 'ignore' }).error) {
    throw new UserError(
      `Unpacking a .${compression} file needs the program "${program}", which is not on the PATH. Install it.`,
    );
  }
}

/** The unpacked content of a file. Damage may show only after the last chunk, so read to the end. */
export async function* decompress(compression: Compression, file: string): AsyncGenerator<Buffer> {
  try {
    yield* compression === 'gz' ? gunzip(file) : throughProgram(compression, file);
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    throw new UserError(
      `The download is not a valid .${compression} file (${error.message}). ` +
        'If only its name suggests that, give its true name as remoteFileName.',
    );
  }
}

async function* throughProgram(compression: keyof typeof PROGRAMS, file: string): AsyncGenerator<Buffer> {
  requireDecompressor(compression);
  const { program, options } = PROGRAMS[compression];
  const input = fs.openSync(file, 'r');
  const child = spawn(program, ['-dc', ...options], { stdio: [input, 'pipe', 'pipe'] });
  fs.closeSync(input);
  const ended = Promise.all([text(child.stderr as Readable), once(child, 'close')]);
  try {
    yield* child.stdout as Readable;
    const [complaint, [status, signal]] = await ended;
    if (signal) throw new UserError(`${program} was ended by ${signal} while it unpacked the download.`);
    if (status !== 0) throw new FormatError(complaint.trim());
  } finally {
    child.kill();
  }
}
