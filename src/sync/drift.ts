import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '../common/errors';
import { displayName } from './entry';
import { sameContent, samePermissions } from './host/changes';
import { Claim } from './host/claim';
import { withClaim } from './host/open-claim';
import { readOtherClaims } from './host/other-claims';
import { examine } from './host/reconcile';
import { ProbeJob } from './job';
import { findPurged } from './purge';
import { describeSwitch } from './releases/layout';
import { withTransport } from './transport/connect';

const MOST_NAMES = 50;
const DEADLINE_SECONDS = 300;

/**
 * The text for the `drift` trigger. A sync stores it on the host, and it comes back for as long as the
 * host matches its manifest. So one repair gives a clean plan. It never fails, as that would block a plan.
 */
export async function probeDrift(site: ProbeJob): Promise<string> {
  const late = sleep(DEADLINE_SECONDS * 1000).then(() =>
    Promise.reject(new Error(`no result after ${DEADLINE_SECONDS} s`)),
  );
  const probe = withTransport(
    site,
    (transport) => withClaim(transport, site, 'read', (claim) => describeDrift(site, claim)),
    0,
  );
  return Promise.race([probe, late]).catch((error) =>
    newToken([`not checked: ${errorMessage(error).split('\n')[0]}`]),
  );
}

function newToken(findings: string[]): string {
  return [`check ${randomBytes(6).toString('hex')}`, ...findings].join('\n');
}

async function describeDrift({ neighbours }: ProbeJob, claim: Claim): Promise<string> {
  const { manifest, view } = claim;
  await examine(claim, []);
  const findings = [...manifest.entries.values()].flatMap((entry) => {
    const found = view.at(entry.path);
    const name = displayName(entry.path);
    if (!found) return [`deleted on the host: ${name}`];
    if (!sameContent(entry, found)) return [`edited on the host: ${name}`];
    return samePermissions(entry, found) ? [] : [`mode or owner changed on the host: ${name}`];
  });
  findings.unshift(...describeSwitch(claim));
  const { preserved = [] } = manifest.facts;
  await view.look(preserved);
  for (const path of preserved)
    if (!view.at(path)) findings.push(`deleted on the host: ${displayName(path)}`);
  if (manifest.facts.purge?.length) {
    const isOurs = (path: string) => manifest.entries.has(path);
    const purged = await findPurged(
      claim,
      { ...manifest.facts, neighbours },
      await readOtherClaims(claim),
      isOurs,
    );
    for (const { path } of purged) findings.push(`to be purged from the host: ${displayName(path)}`);
  }
  if (findings.length === 0 && manifest.facts.driftToken) return manifest.facts.driftToken;
  if (findings.length > MOST_NAMES)
    findings.splice(MOST_NAMES, Infinity, `and ${findings.length - MOST_NAMES} more`);
  if (manifest.length === 0) findings.push('the host has no record of this folder');
  return newToken(findings);
}
