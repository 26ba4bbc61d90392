import { FileLocation, RuleFinding } from '../common/finding';
import { LockEntry } from './lock-file';
import { ProviderRecord } from './record';

/** A provider's lock entry, with what is recorded about that version. */
export interface LockedProvider {
  readonly address: string;
  readonly entry: LockEntry;
  readonly recorded?: ProviderRecord;
  readonly location: FileLocation;
}

export type Outcome = 'proven' | 'broken' | 'unknown';

/** The outcome for each platform, and the findings that explain them. */
export interface Verdict {
  readonly outcomes: Map<string, Outcome>;
  readonly findings: RuleFinding[];
}

export const RUN_LOCK = 'Run `groundwork lock` and commit the result.';

export function sameForAll(platforms: readonly string[], outcome: Outcome, findings: RuleFinding[]): Verdict {
  return { outcomes: new Map(platforms.map((platform) => [platform, outcome])), findings };
}

/** The place and subject of a finding about one platform. */
export function about({ address, location }: LockedProvider, platform: string) {
  return { location, subject: `${address} ${platform}` };
}

/** The entry's hashes that the record gives to no platform. */
export function unrecordedHashes({ entry, recorded }: LockedProvider): string[] {
  const assigned = Object.values(recorded?.platforms ?? {}).flat();
  return entry.hashes.filter((hash) => !assigned.includes(hash));
}
