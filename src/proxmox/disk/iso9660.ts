// Writes an ISO 9660 image (ECMA-119) with Joliet names, for a few files in one folder.

const SECTOR = 2048;
/** After the system area come two volume descriptors and their terminator. */
const FIRST_DESCRIPTOR = 16;
const FIRST_FREE_SECTOR = FIRST_DESCRIPTOR + 3;
/** Each volume has a little-endian path table, a big-endian one and a root folder. */
const SECTORS_PER_VOLUME = 3;
/** Readers fetch ahead, and report errors on a CD that ends with its last file. */
const PADDING_SECTORS = 150;
const PATH_TABLE_BYTES = 10;

/** 2000-01-01 in a folder record's form. A fixed date makes the image depend on its files alone. */
const RECORD_DATE = Buffer.from([100, 1, 1, 0, 0, 0, 0]);
const VOLUME_DATE = '2000010100000000';
const NO_DATE = '0'.repeat(16);

/** One of the two listings of the same files. */
interface Volume {
  readonly descriptorType: number;
  readonly escapeSequence: string;
  encode(text: string): Buffer;
  identifierOf(fileName: string): string;
}

/** Linux shows these names in lower case and without the suffix, so it finds the files without Joliet too. */
const PRIMARY: Volume = {
  descriptorType: 1,
  escapeSequence: '',
  encode: (text) => Buffer.from(text, 'ascii'),
  identifierOf: (fileName) => `${fileName.toUpperCase()}.;1`,
};

const JOLIET: Volume = {
  descriptorType: 2,
  escapeSequence: '%/E',
  encode: (text) => Buffer.from(text, 'utf16le').swap16(),
  identifierOf: (fileName) => fileName,
};

const VOLUMES = [PRIMARY, JOLIET];

interface Extent {
  readonly sector: number;
  readonly length: number;
}

/** The names must be short ASCII words without a dot, and few enough to be listed in one sector. */
export function writeIso(label: string, files: Readonly<Record<string, Buffer>>): Buffer {
  let nextSector = FIRST_FREE_SECTOR + VOLUMES.length * SECTORS_PER_VOLUME;
  const entries = Object.entries(files)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([name, content]) => {
      const sector = nextSector;
      nextSector += Math.ceil(content.length / SECTOR);
      return { name, content, sector, length: content.length };
    });
  const sectorCount = nextSector + PADDING_SECTORS;
  const image = Buffer.alloc(sectorCount * SECTOR);
  const put = (sector: number, bytes: Buffer) => image.set(bytes, sector * SECTOR);

  for (const [index, volume] of VOLUMES.entries()) {
    const pathTableSector = FIRST_FREE_SECTOR + index * SECTORS_PER_VOLUME;
    const root = { sector: pathTableSector + 2, length: SECTOR };
    const records = entries.map((entry) => fileRecord(volume.encode(volume.identifierOf(entry.name)), entry));
    put(FIRST_DESCRIPTOR + index, volumeDescriptor(volume, { label, sectorCount, pathTableSector, root }));
    put(pathTableSector, pathTable(root, littleEndian));
    put(pathTableSector + 1, pathTable(root, bigEndian));
    put(root.sector, Buffer.concat([folderRecord('self', root), folderRecord('parent', root), ...records]));
  }
  put(FIRST_DESCRIPTOR + VOLUMES.length, descriptorHeader(255));
  for (const { sector, content } of entries) put(sector, content);
  return image;
}

function volumeDescriptor(
  volume: Volume,
  layout: { label: string; sectorCount: number; pathTableSector: number; root: Extent },
): Buffer {
  const padded = (text: string, bytes: number) => volume.encode(text.padEnd(bytes)).subarray(0, bytes);
  const descriptor = Buffer.alloc(SECTOR);
  descriptor.set(descriptorHeader(volume.descriptorType), 0);
  descriptor.set(padded('', 32), 8); // The system's name.
  descriptor.set(padded(layout.label, 32), 40);
  descriptor.set(bothEndian(layout.sectorCount, 4), 80);
  descriptor.write(volume.escapeSequence, 88);
  descriptor.set(bothEndian(1, 2), 120); // The number of volumes in the set.
  descriptor.set(bothEndian(1, 2), 124); // This volume's number.
  descriptor.set(bothEndian(SECTOR, 2), 128);
  descriptor.set(bothEndian(PATH_TABLE_BYTES, 4), 132);
  descriptor.set(littleEndian(layout.pathTableSector, 4), 140);
  descriptor.set(bigEndian(layout.pathTableSector + 1, 4), 148);
  descriptor.set(folderRecord('self', layout.root), 156);
  descriptor.set(padded('', 512), 190); // The set, the publisher, the preparer and the application.
  for (const offset of [702, 739, 776]) descriptor.set(padded('', 37), offset); // Names of notice files.
  // Created, modified, expires and effective, each followed by a time zone of zero.
  descriptor.write([VOLUME_DATE, VOLUME_DATE, NO_DATE, NO_DATE].join('\0'), 813);
  descriptor[881] = 1; // The version of the folder records.
  return descriptor;
}

function descriptorHeader(type: number): Buffer {
  return Buffer.from([type, ...Buffer.from('CD001'), 1]);
}

/** Lists the root, which is its own parent and has a name of one zero byte. */
function pathTable(root: Extent, number: (value: number, bytes: number) => Buffer): Buffer {
  return Buffer.concat([Buffer.from([1, 0]), number(root.sector, 4), number(1, 2)], PATH_TABLE_BYTES);
}

function folderRecord(which: 'self' | 'parent', extent: Extent): Buffer {
  const record = fileRecord(Buffer.from([which === 'self' ? 0 : 1]), extent);
  record[25] = 2; // The flag of a folder.
  return record;
}

function fileRecord(identifier: Buffer, { sector, length }: Extent): Buffer {
  const unpadded = 33 + identifier.length;
  const record = Buffer.alloc(unpadded + (unpadded % 2));
  record[0] = record.length;
  record.set(bothEndian(sector, 4), 2);
  record.set(bothEndian(length, 4), 10);
  record.set(RECORD_DATE, 18);
  record.set(bothEndian(1, 2), 28); // The volume's number.
  record[32] = identifier.length;
  record.set(identifier, 33);
  return record;
}

function littleEndian(value: number, bytes: number): Buffer {
  return bigEndian(value, bytes).reverse();
}

function bigEndian(value: number, bytes: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

function bothEndian(value: number, bytes: number): Buffer {
  return Buffer.concat([littleEndian(value, bytes), bigEndian(value, bytes)]);
}
