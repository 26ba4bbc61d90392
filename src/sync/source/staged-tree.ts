import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../common/errors';
import { writeFileAtomically } from '../../common/write-file';
import { packName } from './packs';
import { hashOfText, StagedEntry, TreeIndex } from './tree-index';

const VERSION = 2;
const SUMMARY = 'summary.json';

/** What a synth needs to know of a staged tree. Written last, so it names only complete files. */
export interface Summary {
  readonly contentHash: string;
  readonly fileCount: number;
  /** What the plan shows: a line for each file or folder, and the text of chosen files. */
  readonly listing: string;
  readonly texts: Record<string, string>;
  /** A hash of the scan that this tree was made from. */
  readonly fingerprint: string;
  /** The stem of the index's two files. */
  readonly stem: string;
  /** Every other file in the folder, with its size. */
  readonly sizes: Record<string, number>;
}

/** Returns nothing if the folder holds no complete tree of this version. */
export function readSummary(folder: string): Summary | undefined {
  try {
    const summary = JSON.parse(fs.readFileSync(path.join(folder, SUMMARY), 'utf8'));
    const isWhole = ([name, size]: [string, unknown]) => fs.statSync(`${folder}/${name}`).size === size;
    return summary.version === VERSION && Object.entries(summary.sizes).every(isWhole) ? summary : undefined;
  } catch {
    return undefined;
  }
}

/** Returns nothing if the index is not the one that the summary's hash stands for. */
export function readIndex(folder: string, { stem, contentHash }: Summary): TreeIndex | undefined {
  const read = (extension: string) => fs.readFileSync(path.join(folder, `${stem}.${extension}`));
  const text = read('index');
  return hashOfText(text) === contentHash ? TreeIndex.parse(text, read('numbers')) : undefined;
}

export function readEntries(folder: string, summary: Summary): StagedEntry[] {
  const index = readIndex(folder, summary);
  if (!index) throw damagedCopy('the source');
  return index.entries();
}

/** Records a tree whose packs are already in `folder`, and removes whatever it does not use. */
export function writeTree(
  folder: string,
  index: TreeIndex,
  text: Buffer,
  description: Omit<Summary, 'sizes'>,
  packSizes: Map<number, number>,
): Summary {
  const sizes = Object.fromEntries([...packSizes].map(([pack, size]) => [packName(pack), size]));
  for (const [extension, bytes] of Object.entries({ index: text, numbers: index.numbers() })) {
    const name = `${description.stem}.${extension}`;
    fs.writeFileSync(path.join(folder, name), bytes, { mode: 0o600 });
    sizes[name] = bytes.length;
  }

  const summary = { ...description, sizes };
  writeFileAtomically(path.join(folder, SUMMARY), JSON.stringify({ version: VERSION, ...summary }), 0o600);
  for (const name of fs.readdirSync(folder)) {
    if (name !== SUMMARY && !Object.hasOwn(sizes, name)) fs.unlinkSync(path.join(folder, name));
  }
  return summary;
}

export function damagedCopy(what: string): UserError {
  return new UserError(
    `The staged copy of ${what} is damaged. Delete the stack's "groundwork" folder and run synth again.`,
  );
}
