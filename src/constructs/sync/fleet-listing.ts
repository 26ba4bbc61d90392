import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import { resolveTokens } from '../../cdktf/hcl-output';
import { referencesInJson } from '../../hcl/walk';
import { Baseline } from './baseline';
import { TriggerResource } from './sync-options';
import { triggerResource, Triggers } from './trigger-resource';

/** Nothing that Terraform creates stands behind these. A drift probe refers only to what its sync does. */
const NO_RESOURCE = /^(var|each|path|terraform)\.|^data\.(terraform_remote_state|local_command)\./;

/**
 * The resource that shows a fleet's files in the plan, and exists once every host has been synced.
 *
 * Terraform destroys all that it replaces before it creates anything, so a failed rollout would lose the old
 * list. `create_before_destroy` keeps it. But that spreads to all that the syncs depend on, and would change
 * how a VM is replaced, so it is set only where they depend on nothing but the baseline and each other.
 */
export function declareFleetListing(
  scope: Construct,
  kind: TriggerResource,
  listing: Triggers,
  syncs: PlainResource[],
  { owner, resource: baseline }: Baseline,
): PlainResource {
  return triggerResource(scope, 'files', kind, listing, { dependsOn: syncs }, () => {
    const resources = [owner, baseline, ...syncs];
    const own = new Set(resources.map(({ address }) => address));
    const isOwn = (address: string) => own.has(address.split('.', 2).join('.')) || NO_RESOURCE.test(address);
    const standsAlone = resources.every((resource) => dependenciesOf(resource).every(isOwn));
    return standsAlone ? { lifecycle: { create_before_destroy: true } } : {};
  });
}

interface Body {
  readonly depends_on?: string[];
  readonly lifecycle?: { readonly replace_triggered_by?: string[] };
}

/** From the finished block, so that overrides and aspects count. */
function dependenciesOf(resource: PlainResource): string[] {
  const { resource: types } = resolveTokens(resource, resource.toTerraform()) as {
    resource: Record<string, Record<string, Body>>;
  };
  const body = types[resource.terraformResourceType]![resource.friendlyUniqueId]!;
  const named = [body.depends_on ?? [], body.lifecycle?.replace_triggered_by ?? []].flat();
  try {
    return [...named, ...referencesInJson(body).map(({ names }) => names.join('.'))];
  } catch {
    // Terraform will say what is wrong with the expression.
    return ['unknown'];
  }
}
