import { Bytes } from '../entry';
import { SyncJob } from '../job';
import { hide } from '../log';
import { quote } from '../shell';
import { Claim } from './claim';
import { OtherClaim } from './other-claims';

/** The generated files whose content must not reach the log. */
export function sensitivePathsOf({ generated, hidden }: SyncJob): Bytes[] {
  return generated.filter(({ text }) => text !== undefined && hidden.includes(text)).map(({ path }) => path);
}

/** The files that hold a secret now or after this sync, also those of a renamed or a neighbouring construct. */
export function allSensitivePaths(job: SyncJob, { manifest }: Claim, others: OtherClaim[]): Set<Bytes> {
  const earlier = [manifest.facts, ...others].flatMap(({ sensitive = [] }) => sensitive);
  return new Set([...sensitivePathsOf(job), ...earlier]);
}

/**
 * Hooks also see what sensitive files held before this sync: `beforeChange` runs with it, and a rollback brings it
 * back. The host answers before it runs any hook, so nothing waits for this.
 */
export function hidePreviousSecrets({ session, host }: Claim, paths: Iterable<Bytes>): void {
  if (host.missing > 0) return;
  for (const path of paths) {
    const name = quote(path);
    // With releases, our own files are in the working folder, and other constructs' in the destination.
    const script = `report_texts ./${name} "$destination"/${name} "$claim"/undo/${name} "$claim"/rollback/*/${name}`;
    // A failure ends the session, and so reaches whoever waits for the next answer.
    session.follow(script, (text) => hide([text.toString()])).catch(() => {});
  }
}
