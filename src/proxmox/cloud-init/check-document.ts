/** Checks the keys and values of one YAML document, for the role in which cloud-init reads it. */
import { defineRule } from '../../common/finding';
import { Role } from '../snippets/part';
import { checkShape, MISSING_KEY, Problem, UNKNOWN_KEY, WRONG_VALUE } from './check-shape';
import { CLOUD_CONFIG } from './cloud-config-keys';
import { NETWORK_VERSION_1, NETWORK_VERSION_2 } from './network-keys';
import { memberOf, NodeOf, textOf, YamlNode } from './yaml-tree';

const WRONG_ROLE = defineRule({
  id: 'cloudinit-wrong-role',
  severity: 'error',
  summary:
    'Network or meta data holds another kind of data, such as a cloud-config, which would have no effect.',
});

const META_KEYS = ['instance-id', 'local-hostname', 'public-keys'];
const NETWORK_KEYS = ['network', 'version', 'config', 'ethernets', 'bonds', 'bridges', 'vlans'];
/** Meta data may have keys of the user's own, for jinja templates. These are hardly among them. */
const ONLY_IN_CLOUD_CONFIG = ['runcmd', 'bootcmd', 'write_files', 'package_update', 'package_upgrade'];

type Mapping = NodeOf<'mapping'>;

export function checkDocument(root: YamlNode, role: Role, isFragment: boolean): Problem[] {
  if (root.kind !== 'mapping' || root.entries.size === 0) return [];
  if (role === 'network-data') return checkNetworkData(root);
  return role === 'meta-data' ? checkMetaData(root) : checkShape(root, CLOUD_CONFIG, '', isFragment);
}

function checkNetworkData(root: Mapping): Problem[] {
  if (!hasAny(root, NETWORK_KEYS)) {
    if (hasAny(root, META_KEYS)) return [wrongRole(root, 'meta data', 'network data')];
    if (hasAny(root, [...CLOUD_CONFIG.keys.keys()])) return [wrongRole(root, 'user data', 'network data')];
  }
  const network = memberOf(root, 'network') ?? root;
  const path = network === root ? '' : 'network';
  if (network.kind === 'unknown' || textOf(memberOf(network, 'config')) === 'disabled') return [];

  const version = memberOf(network, 'version');
  const number = version?.kind === 'number' ? Number(version.written) : undefined;
  if (number === 1) return checkShape(network, NETWORK_VERSION_1, path);
  if (number === 2) return checkShape(network, NETWORK_VERSION_2, path);
  if (version?.kind === 'unknown' || (network.kind === 'mapping' && network.hasUnknownKeys)) return [];
  return [
    {
      rule: version ? WRONG_VALUE : MISSING_KEY,
      offset: (version ?? network).offset,
      path: 'version',
      message: version ? 'version takes the number 1 or 2' : 'Network data needs "version"',
      remedy: `Write "version: ${memberOf(network, 'config') ? 1 : 2}"${path && ' under "network"'}.`,
    },
  ];
}

function checkMetaData(root: Mapping): Problem[] {
  if (hasAny(root, ONLY_IN_CLOUD_CONFIG)) return [wrongRole(root, 'user data', 'meta data')];
  if (hasAny(root, ['ethernets'])) return [wrongRole(root, 'network data', 'meta data')];
  return [...root.entries].flatMap(([key, { offset }]) => {
    const meant = META_KEYS.find((known) => isSpeltOtherwise(key, known));
    if (!meant) return [];
    const message = `cloud-init has no key ${key}`;
    return { rule: UNKNOWN_KEY, offset, path: key, message, remedy: `Did you mean "${meant}"?` };
  });
}

function isSpeltOtherwise(key: string, known: string): boolean {
  return key !== known && key.toLowerCase().replace(/[-_]/g, '') === known.replace('-', '');
}

function hasAny({ entries }: Mapping, keys: string[]): boolean {
  return keys.some((key) => entries.has(key));
}

function wrongRole({ offset }: Mapping, found: string, wanted: string): Problem {
  return {
    rule: WRONG_ROLE,
    offset,
    path: '',
    message: `This is ${found}, and it is given as ${wanted}`,
    remedy: `Give it as ${found}.`,
  };
}
