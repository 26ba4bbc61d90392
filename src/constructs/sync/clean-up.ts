import { Fn, ITerraformDependable, TerraformMetaArguments } from 'cdktf';
import { Construct } from 'constructs';
import { Cleanup, Site } from '../../sync/job';
import { PlainResource } from '../../cdktf/blocks';
import { asText } from '../../cdktf/escape';
import { forEachExpression } from '../../cdktf/private-fields';
import { SyncOptions, TriggerResource } from './sync-options';
import { requireStorable } from './target-settings';
import { attributeOf, tokensIn, usesIterator } from './tokens';
import { runnerProvisioner, triggerResource } from './trigger-resource';

/** Its input can change without a replacement, which a `null_resource` has no way to do. */
const KIND = TriggerResource.TERRAFORM_DATA;

/**
 * A destroy provisioner fires on every replacement, before anything new exists. So each host's `place`
 * only leaves a note when it goes. `sweep` acts on the notes once every sync has succeeded, and `cleanup`,
 * which nothing replaces, acts on them at a destroy.
 */
export class CleanupResources {
  private readonly id: string;
  private readonly places: PlainResource[] = [];
  /** Referred to by `cleanup`, so that it runs while the hosts are still there. */
  private readonly hostValues: unknown[] = [];

  constructor(
    private readonly scope: Construct,
    private readonly props: SyncOptions,
  ) {
    const { dependsOn, forEach } = props;
    if (forEach) this.hostValues.push(Fn.lengthOf(forEachExpression(forEach)));
    const cleanup = triggerResource(scope, 'cleanup', KIND, {}, { dependsOn }, () => ({
      input: this.hostValues,
      ...runnerProvisioner(scope, 'sync-clean-up', { when: 'destroy', command: '${self.id}' }),
    }));
    this.id = attributeOf(cleanup.address, 'id');
  }

  addPlace(host: Construct, site: Site, meta: TerraformMetaArguments): Cleanup {
    requireStorable(site.target, 'deleteOnDestroy');
    const { ssh } = site.target;
    const where = { destination: site.destination, host: ssh?.host, port: ssh?.port, host_id: ssh?.hostId };
    const place = triggerResource(host, 'place', KIND, asText(where), meta, () => ({
      input: asText({ ...site, cleanupId: this.id }),
      ...runnerProvisioner(host, 'sync-leave', {
        when: 'destroy',
        command: '${self.id}',
        environment: { GROUNDWORK_SITE: '${nonsensitive(sensitive(jsonencode(self.input)))}' },
      }),
    }));
    this.places.push(place);
    this.hostValues.push(
      ...tokensIn(JSON.stringify(site.target)).filter((token) => !usesIterator(host, token)),
    );
    return { cleanupId: this.id, placeId: attributeOf(place.address, 'id', meta.forEach) };
  }

  sweepAfter(syncs: ITerraformDependable[]): void {
    const ids = this.places.map(({ address }) =>
      this.props.forEach ? `\${join(" ", values(${address})[*].id)}` : `\${${address}.id}`,
    );
    triggerResource(this.scope, 'sweep', KIND, { places: ids.join(' ') }, { dependsOn: syncs }, () =>
      runnerProvisioner(this.scope, 'sync-sweep', { command: this.id }),
    );
  }
}
