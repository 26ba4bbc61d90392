import * as zlib from 'node:zlib';

export type Files = Record<string, string | Buffer>;

/** Little-endian fields, each given as its size in bytes and its value. */
function fields(...list: Array<[size: number, value: number]>): Buffer {
  return Buffer.concat(
    list.map(([size, value]) => {
      const bytes = Buffer.alloc(size);
      bytes.writeUIntLE(value, 0, Math.min(size, 6));
      return bytes;
    }),
  );
}

/** A zip of executable files. A name that ends in a slash is a directory entry. */
export function zipOf(files: Files, { stored = false, zip64 = false } = {}): Buffer {
  const [body, directory]: Buffer[][] = [[], []];
  const lengthOf = (parts: Buffer[]) => parts.reduce((sum, { length }) => sum + length, 0);
  for (const [text, given] of Object.entries(files)) {
    const [name, content, isFolder] = [Buffer.from(text), Buffer.from(given), text.endsWith('/')];
    const deflated = !stored && !isFolder;
    const data = deflated ? zlib.deflateRawSync(content, { level: 1 }) : content;
    const offset = lengthOf(body);
    const narrow = (value: number) => (zip64 ? 0xffffffff : value);
    const extra = zip64
      ? fields([2, 1], [2, 24], [8, content.length], [8, data.length], [8, offset])
      : fields();
    // prettier-ignore
    const shared = fields(
      [2, 45], [2, 0x800], [2, deflated ? 8 : 0], [4, 0x210000], [4, zlib.crc32(content)],
      [4, narrow(data.length)], [4, narrow(content.length)], [2, name.length], [2, extra.length],
    );
    const mode = (isFolder ? 0o040755 : 0o100755) * 0x10000;
    body.push(fields([4, 0x04034b50]), shared, name, extra, data);
    directory.push(
      fields([4, 0x02014b50], [2, 0x32d]),
      shared,
      fields([6, 0], [4, mode], [4, narrow(offset)]),
      name,
      extra,
    );
  }
  const [count, size, start] = [Object.keys(files).length, lengthOf(directory), lengthOf(body)];
  // prettier-ignore
  const end = zip64
    ? fields(
        [4, 0x06064b50], [8, 44], [2, 45], [2, 45], [8, 0], [8, count], [8, count], [8, size], [8, start],
        [4, 0x07064b50], [4, 0], [8, start + size], [4, 1],
        [4, 0x06054b50], [4, 0], [4, 0xffffffff], [4, 0xffffffff], [4, 0xffffffff], [2, 0],
      )
    : fields([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, size], [4, start], [2, 0]);
  return Buffer.concat([...body, ...directory, end]);
}
