import { UserError } from '../../common/errors';
import { Bytes, displayName } from '../entry';
import { Claim } from '../host/claim';
import { HostView } from '../host/view';
import { SyncJob } from '../job';
import { forPaths, quote } from '../shell';
import { parseReleaseState, ReleaseList, ReleaseState } from './release-list';

const LAYOUT = ['current', 'releases', 'shared'];

export type UsableState = ReleaseState & { readonly list: ReleaseList };

/**
 * Moves the session to where the job's live files are: the live release, or else the destination.
 * Refuses a destination that is laid out the other way, since its service reads from another path.
 */
export async function enterLiveFolder(
  job: SyncJob,
  claim: Claim,
  source: ReadonlyMap<Bytes, unknown>,
): Promise<UsableState | undefined> {
  const { session, manifest, host } = claim;
  if (!job.releases) {
    const isFirstSync = manifest.length === 0 && !job.isSingleFile;
    if (isFirstSync && (await isDeployedIn('live release', claim, source))) throw cannotTurnOff(job);
    if (!host.releases) return undefined;
    if (parseReleaseState(host.releases).current === 'release') throw cannotTurnOff(job);
    if (host.missing === 0) session.run('cd "$destination"');
    return undefined;
  }

  if (!host.releases && (await holdsPlacedFiles(claim))) throw cannotTurnOn(job);
  const { list, ...state } = parseReleaseState(host.releases || (await session.ask('open_releases')));
  // A rename is atomic only within one file system.
  if (state.current === 'other' || host.mounts.has('releases')) {
    throw new UserError(
      `In ${job.destination}, "releases" must be a folder, not a link or a mount point, and "current" a link to a folder in it. ` +
        'Move away what is there now, or choose another destination.',
    );
  }
  const isFirstRelease = state.current === 'none' && list?.releases.length === 0;
  if (isFirstRelease && (await isDeployedIn('destination', claim, source))) throw cannotTurnOn(job);
  if (list) return { ...state, list };
  throw new UserError(
    `Permission denied: another user has placed the releases in ${job.destination}. ` +
      'Give that folder to the login user, or use sudo.',
  );
}

/** Once a sync without releases goes ahead, the claim no longer describes one. */
export function forgetReleases(claim: Claim): void {
  claim.session.run('rm -f "$claim/releases"');
  claim.record({ facts: { release: null } });
}

/** For the drift probe: says if `current` no longer leads to the release that the manifest describes. */
export function describeSwitch({ host, manifest }: Claim): string[] {
  if (!host.releases) return [];
  const { live } = parseReleaseState(host.releases);
  if (live === manifest.facts.release) return [];
  return [`current leads to ${live ? displayName(live) : 'no release'} on the host`];
}

async function holdsPlacedFiles({ session, manifest, host }: Claim): Promise<boolean> {
  const paths = [...manifest.entries.keys(), ...manifest.pending.keys()];
  const outermost = paths.filter((path) => !path.includes('/'));
  // The claim's own view is for the live release.
  const view = new HostView(session, host.missing === 0);
  await view.look(outermost);
  return outermost.some((path) => view.at(path));
}

/** Whether another tool or construct has put the source there, judging by most of its outermost names. */
async function isDeployedIn(
  place: 'destination' | 'live release',
  { session, host }: Claim,
  source: ReadonlyMap<Bytes, unknown>,
): Promise<boolean> {
  if (host.missing > 0 || host.isEmpty) return false;
  const names = [...source.keys()].filter((path) => !path.includes('/') && !LAYOUT.includes(path));
  const command = place === 'destination' ? 'tally_in_destination' : 'tally_in_live_release';
  const tally = await session.ask(forPaths(command, names));
  return tally.length > names.length / 2;
}

function cannotTurnOn({ destination }: SyncJob): UserError {
  const folder = quote(destination);
  const draft = quote(`${destination}.new`);
  return new UserError(
    `${destination} holds files that were synced without releases, so nothing was changed. ` +
      'To turn releases on, choose a new destination, and point the service at its "current". ' +
      'Or make those files the first release:\n' +
      `  mkdir -p ${draft}/releases && ln -s releases/first ${draft}/current && ` +
      `mv ${folder} ${draft}/releases/first && mv ${draft} ${folder}\n` +
      `Then point the service at ${destination}/current, and apply again.`,
  );
}

function cannotTurnOff({ destination }: SyncJob): UserError {
  return new UserError(
    `${destination} holds releases, so nothing was changed. ` +
      'To go on with them, set "releases". To turn releases off, choose a new destination, and point the service at it. ' +
      `Or remove the link ${destination}/current, apply again, and point the service at ${destination}. ` +
      'Either way, move over what you need from "shared", and delete "releases" by hand.',
  );
}
