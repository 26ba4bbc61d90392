import { dependable, ITerraformDependable, TerraformProvider, Token } from 'cdktf';
import { Construct } from 'constructs';
import { typesThatHold } from '../../proxmox/storage-types';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { ProxmoxWiring } from './proxmox-wiring';

export interface Target {
  readonly node: string;
  readonly datastore: string;
  readonly content: string;
  readonly provider?: TerraformProvider;
  readonly dependsOn: readonly ITerraformDependable[];
}

interface Precondition {
  readonly condition: string;
  readonly error_message: string;
}

/** Asks a node for its datastores. Files with the same target share one question. */
class DatastoreListing extends Construct {
  /** Expressions for all the node's datastores, and for the target's `node` and `id`. */
  readonly all: string;
  readonly target: string;

  constructor(scope: Construct, id: string, { node, datastore, provider, dependsOn }: Target) {
    super(scope, id);
    const wiring = ProxmoxWiring.of(scope);
    const listing = new PlainBlock(this, 'datastores', 'data', 'proxmox_datastores', () => {
      // While these have changes pending, Terraform asks during the apply, and still before the upload.
      const dependencies = [...dependsOn.map(dependable), ...wiring.creatorsOf(datastore)];
      return {
        node_name: node,
        provider: provider?.fqn,
        depends_on: dependencies.length ? dependencies : undefined,
      };
    });
    this.all = `${listing.address}.datastores`;
    this.target = new PlainLocal(this, 'target', () => ({ node, id: datastore })).address;
  }
}

/** Conditions that stop a plan with the fix. A copy on an additional node also needs unshared storage. */
export function datastorePreconditions(
  scope: Construct,
  id: string,
  target: Target,
  isCopy: boolean,
): Precondition[] {
  const { content } = target;
  const { all, target: wanted } = listingFor(scope, id, target);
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
    error_message: `${named} does not take ${content}.\n${fix}\n${others}`,
  };
  const isUnshared = {
    condition: `\${!${matches('d.shared')}}`,
    error_message: `${named} is shared, so one upload serves every node.\nRemove additionalNodeNames.`,
  };
  return isCopy ? [exists, takes, isUnshared] : [exists, takes];
}

function listingFor(scope: Construct, id: string, target: Target): DatastoreListing {
  const { node, datastore, provider, dependsOn } = target;
  if (dependsOn.length > 0 || Token.isUnresolved(node + datastore)) {
    return new DatastoreListing(scope, `${id}-check`, target);
  }
  const wiring = ProxmoxWiring.of(scope);
  const key = [provider?.node.path, node, datastore].filter(Boolean).join(':').replaceAll('/', ':');
  return (
    (wiring.node.tryFindChild(key) as DatastoreListing | undefined) ??
    new DatastoreListing(wiring, key, target)
  );
}
