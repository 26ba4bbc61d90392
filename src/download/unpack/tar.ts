import { once } from 'node:events';
import { extract, Header } from 'tar-stream';
import { errorMessage } from '../../common/errors';
import { isZeros } from '../sparse-file';
import { ByteReader, FormatError } from './byte-reader';
import { Member } from './member';
import { BLOCK, expand, isGnuSparse, Pax, readGnuSparseMap, readPaxSparseMap } from './tar-sparse';

export async function* tarMembers(reader: ByteReader): AsyncGenerator<Member> {
  while (!isZeros(await reader.peek(BLOCK))) {
    const { header, block } = await readHeader(reader);
    const gnuMap = isGnuSparse(block) ? await readGnuSparseMap(block, reader) : undefined;
    const size = header.type === 'directory' ? 0 : header.size;
    const end = reader.position + size;
    const pax = (header.pax ?? {}) as Pax;

    async function* content(): AsyncGenerator<Buffer> {
      const map = gnuMap ?? (await readPaxSparseMap(pax, reader));
      yield* map ? expand(map, reader, end - reader.position) : reader.stream(size);
    }
    if (gnuMap || header.type === 'file' || header.type === 'contiguous-file') {
      yield { name: pax['GNU.sparse.name'] ?? header.name, content };
    }
    await reader.skip(Math.ceil(end / BLOCK) * BLOCK - reader.position);
  }
  // A compressed archive's checksum comes after its end.
  await reader.skip();
}

/**
 * Has tar-stream decode one header, with the long names and pax records before it, and returns its last
 * block too. The library gets no content, because it loses its place after a GNU sparse member, whose map
 * continues in blocks that the member's size leaves out.
 */
async function readHeader(reader: ByteReader): Promise<{ header: Header; block: Buffer }> {
  // With this mark, "drain" follows each block once it has been decoded.
  const decoder = extract({ highWaterMark: 1 });
  let header: Header | undefined;
  decoder.on('entry', (decoded) => void (header = decoded));
  for (;;) {
    const block = await reader.read(BLOCK);
    const decoded = once(decoder, 'drain');
    decoder.write(block);
    await decoded.catch((error) => Promise.reject(new FormatError(errorMessage(error))));
    if (header) return { header, block };
  }
}
