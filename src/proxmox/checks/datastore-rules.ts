import { didYouMean } from '../../common/did-you-mean';
import { cannotKnow, defineRule, finding, RuleFinding } from '../../common/finding';
import { Datastore } from '../inventory/datastore';
import { WITHOUT_SNIPPETS } from '../snippet-alternative';
import { STORAGE_TYPES } from '../storage-types';
import { Cluster } from './clusters';
import { describe, listOf, Resource } from './resource';
import { isKnown } from './unknowns';

const UNKNOWN = defineRule({
  id: 'datastore-unknown',
  severity: 'error',
  summary:
    'A resource names a datastore, perhaps by default, that the cluster lacks and the app does not create.',
});
const DISABLED = defineRule({
  id: 'datastore-disabled',
  severity: 'error',
  summary: 'A resource uses a datastore that is switched off.',
});
const NOT_ON_NODE = defineRule({
  id: 'datastore-not-on-node',
  severity: 'error',
  summary: 'A resource uses a datastore that is restricted to other nodes.',
});
const CONTENT_MISSING = defineRule({
  id: 'datastore-content-missing',
  severity: 'error',
  summary: 'A datastore lacks the content type that a resource needs, such as `snippets` on `local`.',
});

/** What one attribute asks of a datastore. Its texts may have unknown parts. */
export interface Demand {
  readonly resource: Resource;
  readonly path: string;
  readonly isDefault: boolean;
  readonly datastore: string;
  /** Absent if the datastore need only exist. */
  readonly content?: string;
  readonly nodes: readonly string[];
}

/** Notes that a check was left out because of an unknown part of `text`. */
export type Skip = (text: string) => void;

export function checkDemand(demand: Demand, cluster: Cluster, skip: Skip): RuleFinding[] {
  const datastore = cluster.datastores.get(demand.datastore);
  if (datastore) {
    if (!demand.content) return [];
    const findings = [checkEnabled, checkNodes, checkContent].map((check) => check(demand, cluster, skip));
    return findings.filter((found) => found !== undefined);
  }
  if (!isKnown(demand.datastore)) skip(demand.datastore);
  if (!isKnown(demand.datastore) || !cluster.inventory) return [];
  const hint = didYouMean(demand.datastore, cluster.datastores.keys());
  return [
    (cluster.hasUnnamedDatastore ? cannotKnow : finding)(UNKNOWN, {
      subject: demand.datastore,
      message: `${naming(demand)}, which is not in the inventory.${hint}`,
      remedy: `${alternatives(demand, cluster)} If the datastore is new, update the inventory.`,
    }),
  ];
}

function checkEnabled(demand: Demand, cluster: Cluster): RuleFinding | undefined {
  const { id, disabled, creator } = cluster.datastores.get(demand.datastore)!;
  if (!disabled) return undefined;
  const enable = creator
    ? `Remove "disable" from ${describe(creator)}.`
    : onANode(`pvesm set ${id} --disable 0`);
  return finding(DISABLED, {
    subject: shown(demand, id),
    message: `${naming(demand)}, which is disabled.`,
    remedy: `${enable}\n${alternatives(demand, cluster, 'Or set')}`,
  });
}

export function checkNodes(demand: Demand, cluster: Cluster, skip: Skip): RuleFinding | undefined {
  const { id = '', nodes, creator } = cluster.datastores.get(demand.datastore) ?? {};
  if (!nodes) return undefined;
  demand.nodes.filter((node) => !isKnown(node)).forEach(skip);
  const missing = demand.nodes.filter((node) => isKnown(node) && !nodes.includes(node));
  if (missing.length === 0) return undefined;
  const extend = creator
    ? `Add ${listOf(missing)} to "nodes" of ${describe(creator)}.`
    : `If the storage is there too, run on a node: pvesm set ${id} --nodes ${[...nodes, ...missing].join(',')}`;
  return finding(NOT_ON_NODE, {
    subject: shown(demand, id),
    message: `${naming(demand)}, which is on ${listOf(nodes)} but not on ${listOf(missing)}.`,
    remedy: `${alternatives(demand, cluster)}\n${extend}`,
  });
}

function checkContent(demand: Demand, cluster: Cluster, skip: Skip): RuleFinding | undefined {
  const { id, type, content, creator } = cluster.datastores.get(demand.datastore)!;
  const needed = demand.content!;
  if (!isKnown(needed)) return void skip(needed);
  if (content?.includes(needed)) return undefined;
  if (!content) {
    return cannotKnow(CONTENT_MISSING, {
      subject: shown(demand, id),
      message: `${naming(demand)}, whose content types are not known at synth.`,
      remedy: `Make sure that they include ${needed}.`,
    });
  }
  const canHold = STORAGE_TYPES.get(type)?.holds.includes(needed);
  const enable = creator
    ? `Add "${needed}" to "content" of ${describe(creator)}.`
    : onANode(`pvesm set ${id} --content ${[...content, needed].join(',')}`);
  const remedies = [
    ...(canHold ? [enable, alternatives(demand, cluster, 'Or set')] : [alternatives(demand, cluster)]),
    ...(needed === 'snippets' ? [WITHOUT_SNIPPETS] : []),
  ];
  return finding(CONTENT_MISSING, {
    subject: shown(demand, id),
    message:
      `${naming(demand)}, which does not take ${needed}. It takes ${content.join(', ') || 'nothing'}.` +
      (canHold === false ? ` Storage of type ${type} cannot hold ${needed}.` : ''),
    remedy: remedies.join('\n'),
  });
}

function onANode(command: string): string {
  return `Run this on a node, and update the inventory: ${command}`;
}

function shown({ resource }: Demand, text: string): string {
  return resource.stack.show(text);
}

function naming(demand: Demand): string {
  const verb = demand.isDefault ? 'is not set, so the provider uses' : 'names';
  return `${demand.path} ${verb} the datastore "${shown(demand, demand.datastore)}"`;
}

function alternatives(demand: Demand, cluster: Cluster, lead: 'Set' | 'Or set' = 'Set'): string {
  const needed = demand.content && isKnown(demand.content) ? demand.content : undefined;
  const knownNodes = demand.nodes.filter(isKnown);
  const wouldDo = ({ id, disabled, content, nodes }: Datastore) =>
    isKnown(id) &&
    !disabled &&
    (!needed || content?.includes(needed)) &&
    knownNodes.every((node) => nodes?.includes(node) ?? true);
  const ids = [...cluster.datastores.values()].filter(wouldDo).map(({ id }) => id);
  if (ids.length > 0) return `${lead} ${demand.path} to a datastore that would do: ${listOf(ids)}.`;
  const where = knownNodes.length > 0 ? ` on ${listOf(knownNodes)}` : '';
  return `No other datastore${where} takes ${needed ?? 'this'}.`;
}
