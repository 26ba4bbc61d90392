import { dependable, ITerraformDependable, TerraformProvider, Token } from 'cdktf';
import { Construct } from 'constructs';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { forEachExpression } from '../../cdktf/private-fields';
import { WITHOUT_SNIPPETS } from '../../proxmox/snippet-alternative';
import { typesThatHold } from '../../proxmox/storage-types';
import { Instances } from './instances';
import { ProxmoxWiring } from './proxmox-wiring';

export interface Destination {
  readonly node: string;
  readonly datastore: string;
  readonly content: string;
  readonly hasCopies: boolean;
  readonly provider?: TerraformProvider;
  readonly dependsOn: readonly ITerraformDependable[];
}

export interface Condition {
  readonly condition: string;
  readonly error_message: string;
}

/** When the node does not answer, this name is all that we can add to the provider's error. */
const LISTING_ID = 'skip-with-checkDatastore-false';

/** Asks a node for its datastores. Files with the same destination share one question. */
class DatastoreListing extends Construct {
  /** The expression for all the node's datastores. */
  readonly all: string;
  /** The expression for the destination's `node` and datastore `id`. */
  readonly wanted: string;

  constructor(scope: Construct, id: string, destination: Destination, instances?: Instances) {
    super(scope, id);
    const { node, datastore, provider, dependsOn } = destination;
    const wiring = ProxmoxWiring.of(scope);
    const listing = new PlainBlock(this, LISTING_ID, 'data', 'proxmox_datastores', () => {
      // While these have changes pending, Terraform asks during the apply, and still before the upload.
      const dependencies = [...dependsOn.map(dependable), ...wiring.creatorsOf(datastore)];
      return {
        for_each: instances?.iterator && forEachExpression(instances.iterator),
        node_name: node,
        provider: provider?.fqn,
        depends_on: dependencies.length ? dependencies : undefined,
      };
    });
    const wanted = { node, id: datastore };
    this.all = `${listing.address}${instances?.selector ?? ''}.datastores`;
    this.wanted =
      instances?.local(this, 'wanted', wanted).own ?? new PlainLocal(this, 'wanted', () => wanted).address;
  }
}

/**
 * Conditions that stop a plan with the fix. They serve for the copies on other nodes too, since a datastore's
 * settings hold for the whole cluster. So a plan does not ask those nodes, which may be switched off.
 */
export function datastorePreconditions(
  scope: Construct,
  destination: Destination,
  instances: Instances,
): Condition[] {
  const { content } = destination;
  const { all, wanted } = listingFor(scope, destination, instances);
  const matches = (test: string) => `anytrue([for d in ${all} : ${test} if d.id == ${wanted}.id])`;
  const contentOf = 'try(compact(tolist(d.content_types)), [])';
  const takesContent = `contains(${contentOf}, "${content}")`;
  const named = `The datastore "\${${wanted}.id}" on node "\${${wanted}.node}"`;
  const others = `Datastores there that take ${content}: \${coalesce(join(", ", [for d in ${all} : d.id if d.enabled && ${takesContent}]), "none")}.`;
  const command = `format("Run this on a node: pvesm set %s --content %s", d.id, join(",", concat(${contentOf}, ["${content}"])))`;
  const refusal = `format("Storage of type %s is not known to hold ${content}.", d.type)`;
  const fix = `\${join("", [for d in ${all} : contains(${JSON.stringify(typesThatHold(content))}, d.type) ? ${command} : ${refusal} if d.id == ${wanted}.id])}`;

  const exists = {
    condition: `\${${matches('d.enabled')}}`,
    error_message: `${named} is missing, disabled, or hidden from these credentials.\n${others}`,
  };
  const takes = {
    condition: `\${!${matches(`d.enabled && !${takesContent}`)}}`,
    error_message: `${named} does not take ${content}.\n${fix}\n${others}${content === 'snippets' ? `\n${WITHOUT_SNIPPETS}` : ''}`,
  };
  const isUnshared = {
    condition: `\${!${matches('d.shared')}}`,
    error_message: `${named} is shared, so one upload serves every node.\nRemove additionalNodeNames.`,
  };
  return destination.hasCopies ? [exists, takes, isUnshared] : [exists, takes];
}

function listingFor(scope: Construct, destination: Destination, instances: Instances): DatastoreListing {
  const { node, datastore, provider, dependsOn } = destination;
  if (dependsOn.length > 0 || Token.isUnresolved(node + datastore)) {
    return new DatastoreListing(scope, 'check', destination, instances);
  }
  const wiring = ProxmoxWiring.of(scope);
  const key = [provider?.node.path, node, datastore].filter(Boolean).join(':').replaceAll('/', ':');
  return (
    (wiring.node.tryFindChild(key) as DatastoreListing | undefined) ??
    new DatastoreListing(wiring, key, destination)
  );
}
