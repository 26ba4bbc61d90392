import { UserError } from '../common/errors';
import { Bytes, digest, displayName, isRuledFolder, isValidText, octal } from './entry';
import { sameContent } from './host/changes';
import { Claim } from './host/claim';
import { OtherClaim } from './host/other-claims';
import { SyncJob } from './job';
import { log } from './log';
import { quote } from './shell';
import { readEntries, Summary } from './source/snapshot';
import { Wanted } from './transfer/content';
import { Session } from './transport/session';

/** The snapshot's entries, and the generated files. Each folder comes before its content. */
export function loadWanted({ tree, generated }: SyncJob, summary: Summary): Map<Bytes, Wanted> {
  const wanted = new Map<Bytes, Wanted>();
  for (const entry of readEntries(tree.folder, summary)) wanted.set(entry.path, entry);
  for (const { text, ...entry } of generated) {
    const bytes = text === undefined ? undefined : Buffer.from(text);
    const content = bytes ? { kind: 'file' as const, size: bytes.length, content: digest(bytes), bytes } : {};
    wanted.set(entry.path, {
      ...entry,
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

/** Notes which of the entries that the host already has were there before us. */
export function recognize({ view, manifest }: Claim, entries: Wanted[], others: OtherClaim[]) {
  for (const entry of entries) {
    const found = view.at(entry.path);
    if (!found || !sameContent(entry, found)) continue;
    const record = [manifest, ...others]
      .map((owner) => owner.entries.get(entry.path))
      .find((candidate) => candidate && sameContent(candidate, found));
    const adopted = record ? record.adopted : found.mode;
    if (adopted !== undefined) entry.adopted = adopted;
    if (record?.chunks) entry.chunks = record.chunks;

    if (entry.kind !== 'folder' || entry.explicit) continue;
    const isShared = others.some((other) => other.entries.has(entry.path));
    const given = isShared ? found.mode : adopted;
    if (given === undefined) continue;
    const isRuledByOthers = others.some((other) => isRuledFolder(other.entries.get(entry.path)));
    const mode = isRuledByOthers ? given : sharedFolderMode(given, entry.mode);
    if (!record && (mode !== entry.mode || mode !== found.mode)) {
      log(
        `${displayName(entry.path)} was here before us with mode ${octal(found.mode)}, and has ${octal(mode)} now.`,
      );
    }
    entry.mode = mode;
  }
}

/**
 * A source cannot know why ~/.ssh is closed, so only a rule opens another's folder. Nor can its mode
 * speak of group write or the special bits, so those stay for whoever still has access.
 */
function sharedFolderMode(onHost: number, inSource: number): number {
  return onHost & (inSource | 0o7000 | (inSource & 0o050 && 0o020) | (inSource & 0o005 && 0o002));
}

function parseNumber(answer: string): number {
  if (/^\d+\n$/.test(answer)) return Number(answer);
  throw new UserError(`The host answered ${JSON.stringify(answer)} for the number of a user or group.`);
}
