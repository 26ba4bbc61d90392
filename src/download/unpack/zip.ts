import { Entry, getFileNameLowLevel, openPromise, ZipFile } from 'yauzl';
import { errorCode, errorMessage, UserError } from '../../common/errors';
import { readChunks } from '../disk';
import { ByteReader, FormatError } from './byte-reader';
import { checked, Inflation } from './deflate';
import { Member } from './member';

const STORED = 0;
const DEFLATED = 8;
const FILE_TYPE_MASK = 0o170000;
const SYMBOLIC_LINK = 0o120000;

export async function* zipMembers(file: string): AsyncGenerator<Member> {
  // Left to decode the names, yauzl refuses an archive for a path that leaves its folder. We use none.
  const zip = await openPromise(file, { autoClose: false, decodeStrings: false }).catch(rethrow);
  try {
    for await (const entry of zip.eachEntry()) {
      const name = getFileNameLowLevel(
        entry.generalPurposeBitFlag,
        entry.fileNameRaw,
        entry.extraFields,
        false,
      );
      const isLink = ((entry.externalFileAttributes >>> 16) & FILE_TYPE_MASK) === SYMBOLIC_LINK;
      if (!name.endsWith('/') && !isLink) yield { name, content: () => contentOf(file, zip, entry) };
    }
  } catch (error) {
    rethrow(error);
  } finally {
    zip.close();
  }
}

/** yauzl's own streams do not check the CRC. */
async function* contentOf(file: string, zip: ZipFile, entry: Entry): AsyncGenerator<Buffer> {
  if (entry.isEncrypted()) throw new UserError('The file in the zip archive is encrypted.');
  if (![STORED, DEFLATED].includes(entry.compressionMethod)) {
    throw new UserError(
      `The file in the zip archive is packed by method ${entry.compressionMethod}. ` +
        'Only stored and deflated files can be extracted.',
    );
  }
  const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true }).catch(rethrow);
  const chunks =
    entry.compressionMethod === DEFLATED
      ? new Inflation(file, fileDataStart).chunks()
      : storedAt(file, fileDataStart, entry.compressedSize);
  yield* checked(chunks, (crc, length) => crc === entry.crc32 && length === entry.uncompressedSize);
}

async function* storedAt(file: string, start: number, length: number): AsyncGenerator<Buffer> {
  const reader = new ByteReader(readChunks(file, start));
  try {
    yield* reader.stream(length);
  } finally {
    await reader.close();
  }
}

/** yauzl reports damage as plain errors, and failures of the disk with their code. */
function rethrow(error: unknown): never {
  throw errorCode(error) ? error : new FormatError(errorMessage(error));
}
