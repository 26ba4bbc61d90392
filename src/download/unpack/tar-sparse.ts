import { UserError } from '../../common/errors';
import { zeros } from '../sparse-file';
import { ByteReader, FormatError } from './byte-reader';

export const BLOCK = 512;

/** A map is held in memory, and the holes are hashed, so a few bytes of archive could otherwise ask for anything. */
const MOST_REGIONS = 1_000_000;
const LARGEST_SIZE = 2 ** 42;

const FIELD = 12;
/** Offsets in the header of a GNU sparse member, and in the blocks that continue its map. */
const HEADER = { type: 156, map: 386, isContinued: 482, size: 483 };
const CONTINUATION = { map: 0, isContinued: 504 };

export type Pax = Record<string, string>;

/** Where the stored bytes of a sparse member belong. The rest of it is zeros. */
export interface SparseMap {
  readonly size: number;
  /** The offset and the length of each region in turn. */
  readonly numbers: number[];
}

export function isGnuSparse(header: Buffer): boolean {
  return header.toString('latin1', HEADER.type, HEADER.type + 1) === 'S';
}

/** The form that `tar --sparse` writes by default. */
export async function readGnuSparseMap(header: Buffer, reader: ByteReader): Promise<SparseMap> {
  const numbers: number[] = [];
  let block = header;
  for (let layout: typeof CONTINUATION = HEADER; ; layout = CONTINUATION) {
    for (let at = layout.map; at < layout.isContinued && block[at] !== 0; at += FIELD) {
      numbers.push(numberAt(block, at));
    }
    requireFewRegions(numbers.length / 2);
    if (!block[layout.isContinued]) return { size: numberAt(header, HEADER.size), numbers };
    block = await reader.read(BLOCK);
  }
}

/** The forms of `tar --format=pax --sparse` and of bsdtar. Returns nothing for a member without holes. */
export async function readPaxSparseMap(pax: Pax, reader: ByteReader): Promise<SparseMap | undefined> {
  if (pax['GNU.sparse.major'] === '1') {
    return { size: Number(pax['GNU.sparse.realsize']), numbers: await readMapLines(reader) };
  }
  const map = pax['GNU.sparse.map'];
  if (map) return { size: Number(pax['GNU.sparse.size']), numbers: map.split(',').map(Number) };
  if (!Object.keys(pax).some((key) => key.startsWith('GNU.sparse.'))) return undefined;
  throw new UserError('The file in the tar archive is sparse in a pax format other than 0.1 and 1.0.');
}

/** The whole content of a sparse member, whose `storedLength` bytes come next in `reader`. */
export async function* expand(
  { size, numbers }: SparseMap,
  reader: ByteReader,
  storedLength: number,
): AsyncGenerator<Buffer> {
  if (size > LARGEST_SIZE) throw new UserError('The sparse file in the tar archive exceeds 4 TiB.');
  let position = 0;
  let unread = storedLength;
  for (let index = 0; index < numbers.length; index += 2) {
    const [offset = NaN, length = NaN] = numbers.slice(index, index + 2);
    const fits = offset >= position && length >= 0 && length <= unread && offset + length <= size;
    if (!fits || !Number.isInteger(offset) || !Number.isInteger(length)) throw damagedMap();
    yield* zeros(offset - position);
    yield* reader.stream(length);
    position = offset + length;
    unread -= length;
  }
  if (unread !== 0 || !Number.isInteger(size)) throw damagedMap();
  yield* zeros(size - position);
}

/** The number of regions and then their numbers, one on a line, padded to whole blocks. */
async function readMapLines(reader: ByteReader): Promise<number[]> {
  const numbers: number[] = [];
  let unfinished = '';
  do {
    const lines = (unfinished + (await reader.read(BLOCK)).toString('latin1')).split('\n');
    unfinished = lines.pop() ?? '';
    if (lines.length === 0) throw damagedMap();
    numbers.push(...lines.map(Number));
    requireFewRegions(numbers[0]!);
  } while (numbers.length <= 2 * numbers[0]!);
  return numbers.slice(1, 1 + 2 * numbers[0]!);
}

/** Octal, or from 8 GiB on binary, which the first bit announces. */
function numberAt(block: Buffer, at: number): number {
  const field = block.subarray(at, at + FIELD);
  return field[0] === 0x80 ? Number(field.readBigUInt64BE(FIELD - 8)) : parseInt(field.toString('latin1'), 8);
}

function requireFewRegions(count: number): void {
  if (count > MOST_REGIONS) {
    throw new UserError('A sparse file in the tar archive has more than a million holes.');
  }
}

function damagedMap(): FormatError {
  return new FormatError('the map of a sparse file is damaged');
}
