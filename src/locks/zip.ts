import * as fs from 'node:fs';
import { pipeline } from 'node:stream';
import * as zlib from 'node:zlib';
import { Entry, openPromise, ZipFile } from 'yauzl';
import { errorMessage } from '../common/errors';

export interface ZipMember {
  /** One character for each byte, so that names sort and hash as bytes. */
  readonly name: string;
  /** Its last step throws if the member is damaged. */
  readonly content: AsyncIterable<Buffer>;
}

const STORED = 0;
const DEFLATED = 8;
/** yauzl's own streams work in pieces of 16 KiB, and a provider has hundreds of megabytes. */
const PIECE_BYTES = 1 << 20;

/** Reads a zip from its central directory, as the engines do, in constant memory. */
export async function* readZip(file: string): AsyncGenerator<ZipMember> {
  const zip = await openPromise(file, { decodeStrings: false, autoClose: false }).catch((error) => {
    const advice = 'It may be cut short, or a Git LFS pointer';
    throw new Error(`it is not a whole zip file (${errorMessage(error)}). ${advice}`);
  });
  try {
    for await (const entry of zip.eachEntry()) {
      yield { name: entry.fileNameRaw.toString('latin1'), content: contentOf(file, zip, entry) };
    }
  } finally {
    zip.close();
  }
}

async function* contentOf(file: string, zip: ZipFile, entry: Entry): AsyncGenerator<Buffer> {
  const { compressionMethod: method, compressedSize } = entry;
  if (method !== STORED && method !== DEFLATED) {
    throw new Error(`it uses compression method ${method}, and the engines read only Deflate`);
  }
  if (compressedSize === 0) return;
  const { fileDataStart: start } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const raw = fs.createReadStream(file, {
    start,
    end: start + compressedSize - 1,
    highWaterMark: PIECE_BYTES,
  });
  // A failure reaches the loop below, through the last stream.
  const content =
    method === STORED ? raw : pipeline(raw, zlib.createInflateRaw({ chunkSize: PIECE_BYTES }), () => {});
  let crc = 0;
  for await (const piece of content) {
    crc = zlib.crc32(piece, crc);
    yield piece;
  }
  if (crc !== entry.crc32) throw new Error('a file in it is damaged');
}
