import { randomBytes } from 'node:crypto';
import { UserError } from '../../common/errors';
import { Bytes, toText } from '../entry';
import { Claim } from '../host/claim';

const VERSION = 1;
const ID = /^\d{8}T\d{6}Z-[0-9a-f]{6}$/;

/** A release that we have placed. */
export interface Release {
  readonly id: Bytes;
  /** The hash of all that the job said of its files. */
  readonly tree: string;
  readonly files: number;
  /** A sync that made it live has succeeded. */
  readonly passed: boolean;
  /** Large files that the next release lacked, and that a later one may need again. */
  readonly superseded?: Array<{ path: Bytes; content: Bytes }>;
}

/** It is kept in the destination and not in a claim, so that a renamed construct takes the releases over. */
export interface ReleaseList {
  /** The one that was last live comes last. */
  readonly releases: Release[];
  /** The place resource of the latest sync. Only its clean-up may remove the releases. */
  readonly placeId?: string;
  /** The host's list could not be understood, so its releases count as another tool's. */
  readonly isDamaged?: boolean;
}

/** What a destination holds in the way of releases. */
export interface ReleaseState {
  /** `other` is anything but a link to a folder in `releases`. */
  readonly current: 'none' | 'other' | 'release';
  /** The id of the live release, which another tool may have placed. */
  readonly live?: Bytes;
  /** The same, unless a sync was killed between its switch and its check. Then the release before it. */
  readonly lastGood?: Bytes;
  /** Absent if the login may not read it. */
  readonly list?: ReleaseList;
}

/** Ids sort by the host's time, in seconds. They say nothing of the content, which may be secret. */
export function newReleaseId(time: number): Bytes {
  const digits = new Date(time * 1000).toISOString().replace(/[-:]|\.000/g, '');
  return `${digits}-${randomBytes(3).toString('hex')}`;
}

/** Reads the host's answer to `open_releases`. */
export function parseReleaseState(answer: Bytes): ReleaseState {
  const [current, live, note, list = ''] = answer.split('\0');
  return {
    current: current as ReleaseState['current'],
    live: live || undefined,
    lastGood: (live && note ? note.slice('previous '.length) : live) || undefined,
    list: list === 'closed' ? undefined : parseList(list),
  };
}

function parseList(json: Bytes): ReleaseList {
  if (!json) return { releases: [] };
  try {
    const { version, releases, placeId } = JSON.parse(toText(json));
    if (version > VERSION) {
      throw new UserError(
        `The list of releases on the host has version ${version}. Upgrade cdktf-groundwork.`,
      );
    }
    // Ids become paths that are deleted.
    return { releases: (releases as Release[]).filter(({ id }) => ID.test(id)), placeId };
  } catch (error) {
    if (error instanceof UserError) throw error;
    return { releases: [], isDamaged: true };
  }
}

export function writeReleaseList({ session }: Claim, { releases, placeId }: ReleaseList): void {
  const json = JSON.stringify({ version: VERSION, releases, placeId }, undefined, 2);
  session.put('$work/list', Buffer.from(`${json}\n`));
  session.run('install_release_list');
}
