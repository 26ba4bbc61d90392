import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { UserError } from '../../common/errors';
import { compressionIn, HEAD_LENGTH, packingOf } from '../content';
import { readChunks } from '../disk';
import { Compression } from '../file-name';
import { writeSparse } from '../sparse-file';
import { ByteReader, FormatError } from './byte-reader';
import { decompress } from './decompress';
import { Member, onlyMatch } from './member';
import { tarMembers } from './tar';
import { zipMembers } from './zip';

/** What turns a published file into the image. */
export interface Unpacking {
  /** The pattern of a member, if the file is an archive. */
  readonly extract?: string;
  /** Of that member, or else of the file. An archive's own compression is read from its content. */
  readonly compression?: Compression;
}

/** Writes the image to the new file `target`, and returns its SHA-256. It leaves scratch files beside both. */
export async function unpack(
  file: string,
  { extract, compression }: Unpacking,
  target: string,
): Promise<string> {
  let content: AsyncIterable<Buffer>;
  if (extract && compression) {
    const member = `${target}.member`;
    await writeSparse(extracted(file, extract), member);
    content = decompress(compression, member);
  } else {
    content = extract ? extracted(file, extract) : contentOf(file, compression);
  }
  const hash = createHash('sha256');
  await writeSparse(content, target, hash);
  return hash.digest('hex');
}

function contentOf(file: string, compression?: Compression): AsyncIterable<Buffer> {
  return compression ? decompress(compression, file) : readChunks(file);
}

async function* extracted(file: string, pattern: string): AsyncGenerator<Buffer> {
  try {
    yield* onlyMatch(membersOf(file), pattern);
  } catch (error) {
    throw error instanceof FormatError ? new UserError(`The archive is damaged: ${error.message}`) : error;
  }
}

/** Names such as `.box` stand for a zip, a tar or a compressed tar, so only the content tells. */
async function* membersOf(file: string): AsyncGenerator<Member> {
  const compression = compressionIn(file);
  const reader = new ByteReader(contentOf(file, compression));
  const scratch = `${file}.zip`;
  try {
    const packing = packingOf(await reader.peek(HEAD_LENGTH));
    if (packing === 'tar') return yield* tarMembers(reader);
    if (packing !== 'zip') {
      throw new UserError('extract is set, but the download is neither a zip nor a tar archive.');
    }
    // A zip is read from its end, so it has to be a file.
    if (compression) await writeSparse(reader.stream(), scratch);
    yield* zipMembers(compression ? scratch : file);
  } finally {
    await reader.close();
    fs.rmSync(scratch, { force: true });
  }
}
