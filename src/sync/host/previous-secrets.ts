import { Bytes } from '../entry';
import { SyncJob } from '../job';
import { hide } from '../log';
import { quote } from '../shell';
import { Claim } from './claim';

/** The generated files whose content must not reach the log. */
export function sensitivePathsOf({ generated, hidden }: SyncJob): Bytes[] {
  return generated.filter(({ text }) => text !== undefined && hidden.includes(text)).map(({ path }) => path);
}

/**
 * Hooks also see what sensitive files held before this sync: `beforeChange` runs with it, and a rollback brings it
 * back. The host answers before it runs any hook, so nothing waits for this.
 */
export function hidePreviousSecrets(job: SyncJob, { session, manifest, host }: Claim): void {
  if (host.missing > 0) return;
  for (const path of new Set([...sensitivePathsOf(job), ...(manifest.facts.sensitive ?? [])])) {
    const name = quote(path);
    const script = `report_texts ./${name} "$claim"/undo/${name} "$claim"/rollback/*/${name}`;
    // A failure ends the session, and so reaches whoever waits for the next answer.
    session.follow(script, (text) => hide([text.toString()])).catch(() => {});
  }
}
