// A release is built from the source alone. When the live one is another tool's, these checks keep the
// switch from silently undoing what was arranged there.
import { UserError } from '../../common/errors';
import { Bytes, displayName, octal } from '../entry';
import { Changes } from '../host/changes';
import { Claim } from '../host/claim';
import { forPaths, pathsOf } from '../shell';
import { DividedTree, isShared } from './shared';

const READ_BY_OTHERS = 0o044;

/** `foreign` are the paths that only the live release has. */
export async function checkTakeover(claim: Claim, divided: DividedTree, changes: Changes, foreign: Bytes[]) {
  refuseToWiden(claim, divided);
  refuseToGiveToRoot(claim, divided);
  const candidates = [...foreign, ...pathsOf(changes.save)].filter((path) => !isShared(divided, path));
  if (candidates.length === 0) return;
  const [intoShared] = (await claim.session.ask(forPaths('print_links_into_shared', candidates))).split('\0');
  // A link in place of one of the source's folders leads to the service's data, wherever that is.
  const replacesFolder = (path: Bytes) =>
    claim.view.at(path)?.kind === 'link' && divided.release.get(path)?.kind === 'folder';
  const link = intoShared || candidates.find(replacesFolder);
  if (!link) return;
  throw new UserError(
    `In the live release, ${displayName(link)} is a link that the next release would lack. If it leads to ` +
      "the host's own data, list it in releases.shared. If your source has its content, as with built assets, " +
      'replace the link on the host with a copy of what it leads to. Otherwise delete it.',
  );
}

function refuseToWiden({ view }: Claim, { release }: DividedTree): void {
  for (const { path, kind, mode, explicit } of release.values()) {
    const found = view.at(path);
    if (explicit || kind === 'link' || found?.kind !== kind || !(mode & ~found.mode & READ_BY_OTHERS))
      continue;
    throw new UserError(
      `In the live release, ${displayName(path)} has mode ${octal(found.mode)}, and the next release would ` +
        `open it to ${octal(mode)}. Give it the mode that you want, with a rule in "permissions".`,
    );
  }
}

/** Unchanged files would keep their owner, and each later edit would take one more from the service. */
function refuseToGiveToRoot({ view, host }: Claim, { release }: DividedTree): void {
  if (host.uid !== 0) return;
  for (const { path, kind, uid } of release.values()) {
    const owner = view.at(path)?.uid;
    if (kind === 'link' || uid !== undefined || !owner) continue;
    throw new UserError(
      `In the live release, ${displayName(path)} belongs to the user ${owner}, and the next release would ` +
        'give it to root. Log in as that user, or name the owner that you want, with a rule in "permissions".',
    );
  }
}
