// Everyday changes, as the whole loop, over 20 Mbit/s with a 40 ms round trip. All connections share the link.
import fs from 'node:fs';
import { compareChange } from '../support/changes.mjs';
import { LINKS, withDistantHost } from '../support/sync-contenders.mjs';
import { layouts, randomBytes, text, writeFiles, writeTree } from '../support/trees.mjs';

export const tools = ['terraform', 'ssh', 'sshd', 'nss-wrapper', 'rsync', 'external', 'zstd'];

const range = (count) => [...Array(count).keys()];
const writeText = (at, count, size) => writeFiles(at, count, layouts.balanced, () => text(size));
const writePictures = (at, count, size) =>
  writeFiles(
    at,
    count,
    (n) => `${n}.jpg`,
    () => randomBytes(size),
  );

function insertInto(file) {
  const old = fs.readFileSync(file);
  const at = randomBytes(4).readUInt32LE() % old.length;
  fs.writeFileSync(file, Buffer.concat([old.subarray(0, at), Buffer.from('an edit'), old.subarray(at)]));
}

const randomWord = () => String.fromCharCode(...randomBytes(10).map((byte) => 97 + (byte % 26)));
const bundleName = (page) => `${page}.${randomBytes(4).toString('hex')}.js`;

const CHANGES = {
  'A few bytes inserted in each of ten 1.5 MB binaries': {
    write: (at) =>
      writeFiles(
        at,
        10,
        (n) => `bin/tool${n}`,
        () => randomBytes(1.5e6),
      ),
    change: (at) => range(10).forEach((n) => insertInto(`${at}/bin/tool${n}`)),
    fresh: true,
  },
  '40 bundles of 400 kB, each renamed and edited': {
    write: (at) =>
      writeFiles(
        at,
        40,
        () => bundleName(randomWord()),
        () => text(4e5),
      ),
    change(at) {
      for (const name of fs.readdirSync(at)) {
        insertInto(`${at}/${name}`);
        fs.renameSync(`${at}/${name}`, `${at}/${bundleName(name.split('.')[0])}`);
      }
    },
    fresh: true,
  },
  'A folder of 1,000 pictures renamed': {
    write: (at) => writePictures(`${at}/pictures`, 1000, 12_000),
    change: (at) => fs.renameSync(`${at}/pictures`, `${at}/gallery`),
    fresh: true,
  },
  'A folder of 15 MB copied': {
    write: (at) => writePictures(`${at}/v1`, 150, 1e5),
    change: (at) => fs.cpSync(`${at}/v1`, `${at}/v2`, { recursive: true }),
    fresh: true,
  },
  'First sync of 10,000 text files of 2 kB': { write: (at) => writeText(at, 10_000, 2000) },
  'First sync of a mixed site': {
    write(at) {
      writeText(`${at}/pages`, 500, 8000);
      writePictures(`${at}/pictures`, 330, 1e5);
    },
  },
  '590 small edits in many folders': {
    write: (at) => writeText(at, 10_000, 2000),
    change: (at) => range(590).forEach((n) => insertInto(`${at}/${layouts.balanced(13 * n)}`)),
  },
  'One edit in each of ten folders': {
    write: (at) => range(10).forEach((n) => writeTree(`${at}/${n}`, 200, 4000)),
    change: (at) => range(10).forEach((n) => insertInto(`${at}/${n}/${layouts.balanced(0)}`)),
    folders: true,
  },
};

const ON_A_POOR_LINK = {
  'One edit in 200 files': {
    write: (at) => writeTree(at, 200, 4000),
    change: (at) => insertInto(`${at}/${layouts.balanced(0)}`),
  },
  'Ten binaries edited': CHANGES['A few bytes inserted in each of ten 1.5 MB binaries'],
  '40 bundles renamed and edited': CHANGES['40 bundles of 400 kB, each renamed and edited'],
  'First sync of 500 text files of 4 kB': { write: (at) => writeText(at, 500, 4000) },
};

export default (bench) =>
  withDistantHost(bench, async (host) => {
    const ratios = [];
    for (const [name, shape] of Object.entries(CHANGES)) {
      ratios.push(await compareChange(bench, host, `20 Mbit/s: ${name}`, shape));
    }
    const mean = ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length);
    if (mean)
      console.log(`| 20 Mbit/s: geometric mean of these ${ratios.length} | | | | | ${mean.toFixed(2)}x |`);
    for (const [name, shape] of Object.entries(ON_A_POOR_LINK)) {
      await compareChange(bench, host, `2 Mbit/s, 200 ms: ${name}`, { ...shape, link: LINKS.poor });
    }
  });
