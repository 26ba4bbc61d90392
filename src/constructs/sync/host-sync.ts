import { ITerraformDependable, ITerraformIterator } from 'cdktf';
import { Construct } from 'constructs';
import { ProbeJob, Site, SyncJob, VALUE_VARIABLE } from '../../sync/job';
import { PlainBlock, PlainLocal, PlainResource } from '../../cdktf/blocks';
import { asText, unmarked } from '../../cdktf/escape';
import { forEachExpression } from '../../cdktf/private-fields';
import { LOCAL_PROVIDER, requireProvider } from '../../cdktf/providers';
import { runnerCommand } from '../runner/runner-command';
import { CleanupResources } from './clean-up';
import { recordForDiff } from './diff-record';
import { stageJob } from './job-file';
import { SyncOptions, TriggerResource } from './sync-options';
import { requireStorable } from './target-settings';
import { runnerProvisioner, triggerResource, Triggers } from './trigger-resource';
import { attributeOf, usesIterator } from './tokens';

export interface HostPlan {
  readonly props: SyncOptions;
  readonly site: Site;
  readonly job: Omit<SyncJob, keyof Site>;
  /** What is synced, as opposed to where. */
  readonly triggers: Triggers;
  /** The previous batch. */
  readonly after: ITerraformDependable[];
  readonly cleanups?: CleanupResources;
}

/** The resource that syncs one host, or one host for each element of an iterator. */
export function declareHostSync(
  scope: Construct,
  { props, site, job, triggers, after, cleanups }: HostPlan,
): PlainResource {
  const { forEach, dependsOn = [], triggerResource: kind = TriggerResource.TERRAFORM_DATA } = props;
  const meta = {
    forEach,
    dependsOn: dependsOn.length + after.length > 0 ? [...dependsOn, ...after] : undefined,
  };
  const driftToken = props.detectDrift
    ? attributeOf(
        declareProbe(scope, { ...site, neighbours: job.neighbours }, forEach).address,
        'stdout',
        forEach,
      )
    : undefined;
  const cleanup = cleanups?.addPlace(scope, site, meta);

  const { path, values } = stageJob(scope, { ...site, ...job, driftToken, cleanup } as SyncJob);
  recordForDiff(scope, { path, values }, forEach);
  const environment = Object.fromEntries(
    values.map((token, index) => [VALUE_VARIABLE + index, unmarked(token)]),
  );
  const all = {
    ...triggers,
    ...placeTriggers(site),
    drift: driftToken,
    place: cleanup?.placeId,
  };
  return triggerResource(scope, 'sync', kind, all, meta, () =>
    runnerProvisioner(scope, 'sync', { command: path, environment }),
  );
}

/** No credential, jump host or time limit is among them: changing those plans nothing. */
function placeTriggers({ destination, target: { ssh, sudo, stateDirectory } }: Site): Triggers {
  const { host, port, user, hostId } = ssh ?? {};
  const texts = { destination, host, port, user, host_id: hostId, state_directory: stateDirectory };
  return { ...asText(texts), sudo: sudo ? 'true' : undefined };
}

/** A data source that compares the host with its manifest at each plan. */
function declareProbe(scope: Construct, site: ProbeJob, forEach?: ITerraformIterator): PlainBlock {
  requireStorable(site.target, 'detectDrift');
  requireProvider(scope, LOCAL_PROVIDER);
  const { path, values } = stageJob(scope, site);
  // Referring to a VM directly would put the probe off until apply whenever the VM has any change.
  const indirect = (id: string, value: unknown) => `\${${new PlainLocal(scope, id, () => value).address}}`;
  const args = values.map((token, index) =>
    forEach && usesIterator(scope, token) ? token : indirect(`drift-${index}`, token),
  );
  const for_each = forEach && indirect('drift-hosts', forEachExpression(forEach));
  return new PlainBlock(scope, 'drift', 'data', 'local_command', () => {
    const [command, script] = runnerCommand(scope);
    return { for_each, command, arguments: [script, 'sync-probe', path, ...args] };
  });
}
