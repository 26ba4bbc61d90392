import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import { TriggerResource } from './sync-options';
import { triggerResource, Triggers } from './trigger-resource';

/** The resource that shows a fleet's files in the plan, and exists once every host has been synced. */
export function declareFleetListing(
  scope: Construct,
  kind: TriggerResource,
  listing: Triggers,
  syncs: PlainResource[],
): PlainResource {
  return triggerResource(scope, 'files', kind, listing, { dependsOn: syncs });
}
