import { TerraformMetaArguments } from 'cdktf';
import { Construct } from 'constructs';
import { Cleanup, Site } from '../../sync/job';
import { TriggerResource } from './props';
import { requireStorable } from './target-settings';
import { attributeOf, templates } from './tokens';
import { runnerProvisioner, triggerResource, Triggers } from './trigger-resource';

/**
 * A destroy provisioner fires on every replacement, before anything new exists. So the resource that
 * removes files is never replaced, and the one that a move replaces only leaves a note, on which the
 * next sync acts once it has succeeded. Both are `terraform_data`, whose input can change in place.
 */
export function declareCleanup(scope: Construct, site: Site, meta: TerraformMetaArguments): Cleanup {
  requireStorable(site.target, 'deleteOnDestroy');
  const onDestroy = (id: string, action: string, triggers: Triggers, input: object) => {
    const resource = triggerResource(scope, id, TriggerResource.TERRAFORM_DATA, triggers, meta, () => ({
      input: templates(input),
      ...runnerProvisioner(scope, action, {
        when: 'destroy',
        command: '${self.id}',
        environment: { GROUNDWORK_SITE: '${nonsensitive(sensitive(jsonencode(self.input)))}' },
      }),
    }));
    return attributeOf(resource.address, 'id', meta.forEach);
  };
  const { host, port, hostId } = site.target.ssh ?? {};
  const place = templates({ destination: site.destination, host, port, host_id: hostId });
  const cleanupId = onDestroy('cleanup', 'sync-clean-up', {}, site);
  return { cleanupId, placeId: onDestroy('place', 'sync-leave', place, { ...site, cleanupId }) };
}
