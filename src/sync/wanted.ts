import { setFlagsFromString } from 'node:v8';
import { UserError } from '../common/errors';
import { Bytes, digest, displayName, isValidText } from './entry';
import { SyncJob } from './job';
import { quote } from './shell';
import { readEntries, Summary } from './source/snapshot';
import { Wanted } from './transfer/content';
import { Session } from './transport/session';

const MANY_FILES = 100_000;

/** The snapshot's entries, and the generated files. Each folder comes before its content. */
export function loadWanted({ tree, generated }: SyncJob, summary: Summary): Map<Bytes, Wanted> {
  // V8 lets garbage grow to four times the live heap, which costs a quarter of the runner's memory here.
  // The runner has its process to itself, so no user's code is affected.
  if (summary.fileCount > MANY_FILES) setFlagsFromString('--optimize-for-size');
  const wanted = new Map<Bytes, Wanted>();
  for (const entry of readEntries(tree.folder, summary)) wanted.set(entry.path, entry);
  for (const { text, chosenMode, ...entry } of generated) {
    const bytes = text === undefined ? undefined : Buffer.from(text);
    const content = bytes ? { kind: 'file' as const, size: bytes.length, content: digest(bytes), bytes } : {};
    wanted.set(entry.path, {
      ...entry,
      mode: chosenMode === undefined ? entry.mode : parseInt(chosenMode, 8),
      kind: 'folder',
      size: 0,
      content: '',
      pack: 0,
      offset: 0,
      ...content,
    });
  }
  return wanted;
}

/** Gives each entry the numbers of its owner and group on this host. */
export async function resolveOwners(session: Session, entries: Wanted[]): Promise<void> {
  const numbersOf = async (kind: string, names: Array<string | undefined>) => {
    const lookUp = async (name: string) =>
      /^\d+$/.test(name) ? Number(name) : parseNumber(await session.ask(`number_of ${kind} ${quote(name)}`));
    const distinct = [...new Set(names)].filter((name) => name !== undefined);
    return new Map(await Promise.all(distinct.map(async (name) => [name, await lookUp(name)] as const)));
  };
  const ruled = entries.filter(({ owner, group }) => owner || group);
  const [users, groups] = await Promise.all([
    numbersOf(
      'user',
      ruled.map(({ owner }) => owner),
    ),
    numbersOf(
      'group',
      ruled.map(({ group }) => group),
    ),
  ]);
  for (const entry of ruled) {
    if (entry.owner) entry.uid = users.get(entry.owner);
    if (entry.group) entry.gid = groups.get(entry.group);
  }
}

/** The Rust coreutils print such names garbled, so those files would seem to be missing. */
export async function requireReadableNames(session: Session, entries: Wanted[]): Promise<void> {
  const odd = entries.find(({ path }) => !isValidText(path));
  if (!odd || (await session.ask('print_odd_name')).endsWith('\xff\n')) return;
  throw new UserError(
    `The name ${displayName(odd.path)} is not UTF-8, and the host's "stat" cannot print such names. ` +
      'Rename or exclude the file, or install GNU coreutils there.',
  );
}

function parseNumber(answer: string): number {
  if (/^\d+\n$/.test(answer)) return Number(answer);
  throw new UserError(`The host answered ${JSON.stringify(answer)} for the number of a user or group.`);
}
