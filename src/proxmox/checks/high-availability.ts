import { defineRule, finding, RuleFinding } from '../../common/finding';
import { isObject } from '../../common/is-object';
import { Use } from './attributes';
import { Cluster } from './clusters';
import { describe, guestIdOf, haGuestId, isGuest, kindOf, listOf, Resource } from './resource';
import { isKnown } from './unknowns';

const FILE_ON_ONE_NODE = defineRule({
  id: 'guest-ha-file-missing',
  severity: 'warning',
  summary:
    'A guest under high availability needs a snippet or an ISO that other nodes lack, so it could not start there.',
});

export function checkHighAvailability(guest: Resource, uses: Use[], cluster: Cluster): RuleFinding[] {
  if (!isGuest(guest) || cluster.haResources.size === 0) return [];
  const id = guestIdOf(guest);
  const managed = cluster.haResources.get(id);
  if (!managed || ['ignored', 'disabled'].includes(managed.stack.text(managed.body.state))) return [];
  const candidates = failoverNodes(id, managed, cluster);

  // A disk's image is read once. These are read at every start.
  const needed = uses.filter(
    ({ attribute }) => attribute.content[0] === 'snippets' || attribute.steps[0] === 'cdrom',
  );
  return needed.flatMap(({ path, value }) => {
    const files = cluster.filesByVolume.get(value) ?? [];
    const datastore = files[0]?.datastore ?? '';
    const isShared = cluster.datastores.get(datastore)?.shared ?? datastore !== 'local';
    const nodes = [...new Set(files.map(({ node }) => node))];
    const missing = candidates.filter((node) => !nodes.includes(node));
    const isShort = candidates.length > 0 ? missing.length > 0 && nodes.every(isKnown) : nodes.length === 1;
    if (isShared || !isShort || files.some(({ resource }) => resource.isRepeated && !isKnown(nodes[0]!)))
      return [];
    const { stack } = guest;
    return finding(FILE_ON_ONE_NODE, {
      subject: stack.show(value),
      message:
        `${describe(managed)} may move the guest to ${listOf(missing) || 'another node'}, and the file of ${path} ` +
        `is only on ${stack.show(listOf(nodes))}.`,
      remedy:
        'Place the file on shared storage, or on every node that may run the guest (additionalNodeNames does that).',
    });
  });
}

/** The nodes that the guest's group or its affinity rules name. Without any, it may go to every node. */
function failoverNodes(id: string, managed: Resource, cluster: Cluster): string[] {
  const group = managed.stack.text(managed.body.group);
  const applies = ({ stack, type, body }: Resource) =>
    kindOf(type) === 'hagroup'
      ? stack.text(body.group) === group
      : stack.text(body.disable) !== 'true' && stack.list(body.resources).map(haGuestId).includes(id);
  return cluster.haNodeLists
    .filter(applies)
    .map(({ stack, body }) => stack.value(body.nodes))
    .flatMap((nodes) => (isObject(nodes) ? Object.keys(nodes) : []))
    .filter(isKnown);
}
