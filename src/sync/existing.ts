// What a sync makes of the files and folders that were on the host before it.
import { UserError } from '../common/errors';
import { Bytes, displayName, isRuledFolder, octal } from './entry';
import { Changes, sameContent } from './host/changes';
import { Claim, Host } from './host/claim';
import { Original, Placed } from './host/manifest';
import { OtherClaim } from './host/other-claims';
import { mayGive } from './host/stage';
import { Found } from './host/view';
import { count, log, someNames } from './log';
import { Patterns } from './patterns';
import { forPaths, pathsOf } from './shell';
import { Wanted } from './transfer/content';

/**
 * Notes which of the entries were there before us, and leaves them their owner and no wider a mode. Returns the
 * files among them that have the right content already, and that no claim lists.
 */
export function recognize(claim: Claim, entries: Wanted[], others: OtherClaim[]): Bytes[] {
  const { view, manifest, host } = claim;
  const owners = [manifest, ...others];
  const adopted: Bytes[] = [];
  const kept: Bytes[] = [];
  for (const entry of entries) {
    const found = view.at(entry.path);
    const records = owners.flatMap((owner) => owner.entries.get(entry.path) ?? []);
    const isForeign = records.length === 0;
    if (entry.kind === 'file') {
      // The baseline of a renamed construct does not know which files version 0.1 has closed.
      const isClosedByOthers = !manifest.entries.has(entry.path) && records[0]?.mode === entry.formerMode;
      const isNew = isForeign || isClosedByOthers;
      const original = records[0]?.original ?? (isNew ? originalOf(found, host) : undefined);
      if (original && keepPermissions(entry, original, found, host) && isNew) kept.push(entry.path);
    }
    if (!found || !sameContent(entry, found)) continue;

    const record = records.find((candidate) => sameContent(candidate, found));
    if (!record || record.adopted !== undefined) entry.adopted = record?.adopted ?? found.mode;
    if (record?.chunks) entry.chunks = record.chunks;
    if (isForeign && entry.kind === 'file') adopted.push(entry.path);
    if (entry.kind === 'folder' && !entry.explicit) keepFolderMode(entry, found, others, !record);
  }
  if (kept.length > 0) {
    log(
      `Keeping the owner or the stricter mode of ${count(kept.length, 'file')} that we did not place, ` +
        `unless a rule in "permissions" says otherwise: ${someNames(kept)}`,
    );
  }
  return adopted;
}

/**
 * A link in place of a folder often leads to a bigger disk, and replacing it would cut the site off from its data.
 * It may go only if we placed it, or if it stands for a folder of ours and leads to nothing but our own files.
 */
export async function refuseToReplaceLinks(
  claim: Claim,
  entries: Wanted[],
  others: OtherClaim[],
): Promise<void> {
  const { session, view, manifest } = claim;
  const recordOf = (path: Bytes) =>
    [manifest, ...others].flatMap((owner) => owner.entries.get(path) ?? [])[0];
  for (const { path, kind } of entries) {
    const link = view.at(path);
    if (kind !== 'folder' || link?.kind !== 'link') continue;
    const record = recordOf(path);
    if (!record) throw linkInTheWay(link);
    if (record.kind !== 'folder') continue;
    const isFolderBehindIt = (entry: Placed) => entry.kind === 'folder' && entry.path.startsWith(`${path}/`);
    const folders = [path, ...pathsOf([...manifest.entries.values()].filter(isFolderBehindIt))];
    const names = (await session.ask(forPaths('print_names', folders))).split('\0').slice(0, -1);
    if (names.some((name) => !recordOf(name.slice('./'.length)))) throw linkInTheWay(link);
  }
}

/** A rename gives a file to the login, and only root can give it back. */
export function refuseToChangeOwners({ view, host }: Claim, { create }: Changes, inPlace: Patterns): void {
  if (host.uid === 0) return;
  for (const { path, original, mode, uid, gid } of create) {
    if (!original || view.at(path)?.kind !== 'file' || inPlace.match(path, 'file')) continue;
    const [, owner, group] = original;
    const groupHasMoreAccess = ((mode >> 3) & ~mode & 0o7) !== 0;
    const losesOwner = uid === undefined && owner !== host.uid;
    const losesGroup = gid === undefined && group !== host.gid && groupHasMoreAccess;
    if (!losesOwner && !losesGroup) continue;
    const [what, number] = losesOwner ? ['owner', owner] : ['group', group];
    throw new UserError(
      `${displayName(path)} on the host has the ${what} ${number}, which this login cannot keep if it replaces ` +
        `the file. Use sudo, list the file in inPlace, or name its new ${what} in a rule in "permissions".`,
    );
  }
}

function linkInTheWay({ path, content }: Found): UserError {
  const name = displayName(path);
  return new UserError(
    `${name} is a folder in the source, but on the host it is a link to ${displayName(content)} that we did not ` +
      `place. To keep the link, exclude "/${name}/", and sync what belongs behind it with a construct of its ` +
      'own. To get a folder, remove the link on the host.',
  );
}

/** Returns nothing for a file that is like those that we place. */
function originalOf(found: Found | undefined, login: Host): Original | undefined {
  if (found?.kind !== 'file' || found.special) return undefined;
  const { mode, uid = login.uid, gid = login.gid } = found;
  const isOrdinary = (mode & 0o644) === 0o644 && uid === login.uid && gid === login.gid;
  return isOrdinary ? undefined : [mode, uid, gid];
}

/** Returns whether that makes a difference. */
function keepPermissions(entry: Wanted, original: Original, found: Found | undefined, login: Host): boolean {
  const [mode] = original;
  // Only root can set an owner again, so any other login has to go by the present one.
  const uid = login.uid === 0 ? original[1] : (found?.uid ?? original[1]);
  const gid = login.uid === 0 ? original[2] : (found?.gid ?? original[2]);
  const before = `${entry.mode} ${entry.uid} ${entry.gid}`;
  entry.original = [mode, uid, gid];
  if (!entry.explicit) {
    // A script has to run for whoever may read it.
    const narrowed = entry.mode & (mode | ((mode & 0o444) >> 2));
    const mayChangeMode = login.uid === 0 || (entry.uid ?? uid) === login.uid;
    entry.mode = mayChangeMode ? narrowed : narrowed | sharedMode(mode, entry.mode);
  }
  if (login.uid === 0 && uid !== 0) entry.uid ??= uid;
  if (gid !== login.gid) entry.gid ??= mayGive(login, gid);
  return before !== `${entry.mode} ${entry.uid} ${entry.gid}`;
}

function keepFolderMode(entry: Wanted, found: Found, others: OtherClaim[], isNew: boolean): void {
  const isShared = others.some((other) => other.entries.has(entry.path));
  const given = isShared ? found.mode : entry.adopted;
  if (given === undefined) return;
  const isRuledByOthers = others.some((other) => isRuledFolder(other.entries.get(entry.path)));
  const mode = isRuledByOthers ? given : sharedMode(given, entry.mode);
  if (isNew && (mode !== entry.mode || mode !== found.mode)) {
    const name = displayName(entry.path);
    log(`${name} was here before us with mode ${octal(found.mode)}, and has ${octal(mode)} now.`);
  }
  entry.mode = mode;
}

/**
 * A source cannot know why ~/.ssh is closed, so only a rule opens what is another's. Nor can its mode
 * speak of group write or the special bits, so those stay for whoever still has access.
 */
function sharedMode(onHost: number, inSource: number): number {
  return onHost & (inSource | 0o7000 | (inSource & 0o050 && 0o020) | (inSource & 0o005 && 0o002));
}
