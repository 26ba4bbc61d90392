// Seeded source trees. About 70% of the files are text that compresses.
import { createCipheriv } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
export const randomBytes = (size) => noise.update(Buffer.alloc(size));
const words = Array.from(randomBytes(4096), (byte) => randomBytes(1 + (byte % 4)).toString('hex'));
const picks = new Uint16Array(randomBytes(4 << 20).buffer);
const prose = Buffer.from(
  Array.from(picks, (pick) => words[Math.floor((pick / 65536) ** 3 * 4096)]).join(' '),
);

function content(number, size) {
  return number % 10 >= 7 ? randomBytes(size) : text(size);
}

export function text(size) {
  const start = randomBytes(4).readUInt32LE() % (prose.length - size);
  return prose.subarray(start, start + size);
}

export const layouts = {
  balanced: (number) => `d${number % 20}/e${Math.floor(number / 20) % 50}/file-${number}.txt`,
  flat: (number) => `file-${number}.txt`,
  deep: (number) => `${`b${number % 50}/`.repeat(1 + (Math.floor(number / 50) % 40))}file-${number}.txt`,
};

export function writeTree(root, count, meanSize, layout = layouts.balanced) {
  writeFiles(root, count, layout, (number) =>
    content(number, 1 + (randomBytes(4).readUInt32LE() % (2 * meanSize))),
  );
}

export function writeFiles(root, count, nameOf, contentOf) {
  for (let number = 0; number < count; number++) {
    const file = path.join(root, nameOf(number));
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, contentOf(number));
  }
}

export function writeLargeFile(file, mebibytes) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  for (let number = 0; number < mebibytes; number++) fs.appendFileSync(file, content(number, 1 << 20));
}
