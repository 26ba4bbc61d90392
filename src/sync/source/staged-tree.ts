import { hash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../common/errors';
import { writeFileAtomically } from '../../common/write-file';
import { packName } from './packs';
import { StagedEntry, TreeIndex } from './tree-index';

const VERSION = 3;
const SUMMARY = 'summary.json';

/** What a synth needs to know of a staged tree. Written last, so it names only complete files. */
export interface Summary {
  readonly contentHash: string;
  readonly fileCount: number;
  /** What the plan shows: a line for each file or folder, and the text of chosen files. */
  readonly listing: string;
  readonly texts: Record<string, string>;
  /** Of the index's numbers, as `contentHash` is of its text. */
  readonly numbersHash: string;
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

/** Returns nothing if the index is not the one that the summary's hashes stand for. */
export function readIndex(
  folder: string,
  { stem, contentHash, numbersHash }: Summary,
): TreeIndex | undefined {
  const read = (extension: string) => fs.readFileSync(path.join(folder, `${stem}.${extension}`));
  const [text, numbers] = [read('index'), read('numbers')];
  if (hash('sha256', text) !== contentHash || hash('sha256', numbers) !== numbersHash) return undefined;
  return new TreeIndex(text, new Float64Array(numbers.buffer, numbers.byteOffset, numbers.length / 8));
}

export function readEntries(folder: string, summary: Summary): StagedEntry[] {
  const index = readIndex(folder, summary);
  if (!index) throw damagedCopy('the source');
  return index.entries();
}

/** Records a tree whose packs are already in `folder`, and removes whatever it does not use. */
export function writeTree(
  folder: string,
  { text, numbers }: TreeIndex,
  forPlan: Pick<Summary, 'fileCount' | 'listing' | 'texts'>,
  packSizes: Map<number, number>,
): Summary {
  const sizes = Object.fromEntries([...packSizes].map(([pack, size]) => [packName(pack), size]));
  const stem = randomBytes(6).toString('hex');
  for (const [extension, bytes] of Object.entries({ index: text, numbers })) {
    const name = `${stem}.${extension}`;
    fs.writeFileSync(path.join(folder, name), bytes, { mode: 0o600 });
    sizes[name] = bytes.byteLength;
  }

  const summary = {
    ...forPlan,
    contentHash: hash('sha256', text),
    numbersHash: hash('sha256', numbers),
    stem,
    sizes,
  };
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
