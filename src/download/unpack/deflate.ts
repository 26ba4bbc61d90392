import * as fs from 'node:fs';
import { crc32, createInflateRaw } from 'node:zlib';
import { errorCode, errorMessage } from '../../common/errors';
import { CHUNK_SIZE, MIB, readAt, readChunks } from '../disk';
import { isZeros } from '../sparse-file';
import { ByteReader, FormatError } from './byte-reader';

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);
const GZIP_FLAGS = { headerCrc: 2, extra: 4, name: 8, comment: 16 };
/** More than this after the last stream is no signature, but a further stream with a damaged start. */
const LARGEST_TRAILER = MIB;

/** Unpacks the deflate stream at `start` in a file. */
export class Inflation {
  /** Where the stream ended in the file, once it has been read. */
  end = 0;

  constructor(
    private readonly file: string,
    private readonly start: number,
  ) {}

  async *chunks(): AsyncGenerator<Buffer> {
    const input = readChunks(this.file, this.start);
    const inflate = createInflateRaw({ chunkSize: CHUNK_SIZE });
    input.on('error', (error) => inflate.destroy(error));
    try {
      yield* input.pipe(inflate);
      this.end = this.start + inflate.bytesWritten;
    } catch (error) {
      throw errorCode(error)?.startsWith('Z_') ? new FormatError(errorMessage(error)) : error;
    } finally {
      input.destroy();
    }
  }
}

/** Passes chunks on, and then checks them against the length and the CRC-32 that their format records. */
export async function* checked(
  chunks: AsyncIterable<Buffer>,
  matches: (crc: number, length: number) => boolean,
): AsyncGenerator<Buffer> {
  let crc = 0;
  let length = 0;
  for await (const chunk of chunks) {
    crc = crc32(chunk, crc);
    length += chunk.length;
    yield chunk;
  }
  if (!matches(crc, length)) throw new FormatError('its content does not have the recorded length and CRC');
}

/**
 * Unpacks the streams of a gzip file (RFC 1952). Node's own gunzip fails on what follows the last stream,
 * such as the signature that OpenWrt appends, and loses output when it does.
 */
export async function* gunzip(file: string): AsyncGenerator<Buffer> {
  const startsStream = (position: number) => readAt(file, position, GZIP_MAGIC.length).equals(GZIP_MAGIC);
  if (!startsStream(0)) throw new FormatError('it does not start like one');
  let position = 0;
  while (startsStream(position)) {
    const inflation = new Inflation(file, position + (await headerLength(file, position)));
    yield* checked(inflation.chunks(), (crc, length) => {
      const footer = readAt(file, inflation.end, 8);
      return (
        footer.length === 8 && footer.readUInt32LE(0) === crc && footer.readUInt32LE(4) === length % 2 ** 32
      );
    });
    position = inflation.end + 8;
  }
  if (fs.statSync(file).size - position <= LARGEST_TRAILER) return;
  for await (const padding of readChunks(file, position)) {
    if (!isZeros(padding)) throw new FormatError('more than 1 MiB of other data follows its end');
  }
}

async function headerLength(file: string, position: number): Promise<number> {
  const reader = new ByteReader(readChunks(file, position));
  const skipText = async () => {
    const end = (await reader.peek(CHUNK_SIZE)).indexOf(0);
    if (end < 0) throw new FormatError('its header does not end');
    await reader.skip(end + 1);
  };
  try {
    const flags = (await reader.read(10)).readUInt8(3);
    if (flags & GZIP_FLAGS.extra) await reader.skip((await reader.read(2)).readUInt16LE());
    if (flags & GZIP_FLAGS.name) await skipText();
    if (flags & GZIP_FLAGS.comment) await skipText();
    if (flags & GZIP_FLAGS.headerCrc) await reader.skip(2);
    return reader.position;
  } finally {
    await reader.close();
  }
}
