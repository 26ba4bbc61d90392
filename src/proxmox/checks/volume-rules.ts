import { defineRule, finding, RuleFinding } from '../../common/finding';
import { missingEnding } from '../file-names';
import { MAX_TOTAL_BYTES } from '../snippets/limits';
import { Use } from './attributes';
import { Provider } from './clusters';
import { checkDemand, checkNodes, Demand, Skip } from './datastore-rules';
import { describe, listOf, Resource } from './resource';
import { isKnown } from './unknowns';

const WRONG_EXTENSION = defineRule({
  id: 'datastore-wrong-extension',
  severity: 'error',
  summary:
    "A file's name has an ending that Proxmox refuses for its content type, such as `.img` for `import`.",
});
const IMPORT_FROM_ISO = defineRule({
  id: 'datastore-import-from-iso',
  severity: 'error',
  summary: "A disk's `import_from` names a file that is stored as `iso`, which only `file_id` takes.",
});
const WRONG_VOLUME = defineRule({
  id: 'datastore-wrong-volume',
  severity: 'error',
  summary: 'An attribute names a file of another content type than it takes, such as an ISO as user data.',
});
const ON_OTHER_NODE = defineRule({
  id: 'datastore-file-on-other-node',
  severity: 'error',
  summary: "A guest uses a file that the app places only on other nodes' unshared storage.",
});
const SNIPPETS_TOO_LARGE = defineRule({
  id: 'datastore-snippets-too-large',
  severity: 'error',
  summary: "A VM's cloud-init snippets exceed 3 MiB together, so Proxmox would refuse to start it.",
});

export interface Context {
  readonly resource: Resource;
  readonly provider: Provider;
  readonly nodes: readonly string[];
  readonly skip: Skip;
}

export function checkUse(use: Use, context: Context): RuleFinding[] {
  const { holds, content } = use.attribute;
  const { resource, provider, nodes, skip } = context;
  if (holds === 'volume' || holds === 'cicustom') {
    return volumesIn(use).flatMap((volume) => checkVolume(volume, use, context));
  }
  if (holds === 'mount' && use.value.startsWith('/')) return [];
  const datastore = holds === 'mount' ? use.value.split(':')[0]! : use.value;
  const demand = {
    resource,
    path: use.path,
    isDefault: use.isDefault,
    datastore,
    content: content[0],
    nodes,
  };
  return checkDemand(demand, provider.cluster, skip);
}

function volumesIn({ attribute, value }: Use): string[] {
  const parts = value.split(',');
  return attribute.holds === 'cicustom'
    ? parts.map((part) => part.trim().replace(/^\w+=/, ''))
    : parts.slice(0, 1);
}

function checkVolume(volume: string, use: Use, context: Context): RuleFinding[] {
  const { resource, provider, nodes, skip } = context;
  const [, datastore, folder, name = ''] =
    /^([^:/]+):(?:(iso|vztmpl|snippets|import|backup|\0\d+\0)\/)?(.*)$/s.exec(volume) ?? [];
  // Such as `none`, or a path on the node.
  if (!datastore) {
    if (!isKnown(volume)) skip(volume);
    return [];
  }
  const content = folder ?? (name.startsWith('\0') ? name : 'images');
  const { path, attribute } = use;
  if (isKnown(content) && !attribute.content.includes(content)) {
    return [wrongVolume(resource.stack.show(volume), content, use)];
  }
  const demand: Demand = { resource, path, isDefault: false, datastore, content, nodes };
  if (!provider.cluster.filesByVolume.has(volume)) {
    return [...checkDemand(demand, provider.cluster, skip), ...checkEnding(content, name, resource)];
  }
  // The rest is reported once, on the resource that places the file.
  const found = checkNodes(demand, provider.cluster, skip) ?? checkFileIsThere(volume, demand, context);
  return found ? [found] : [];
}

function wrongVolume(volume: string, content: string, { path, attribute }: Use): RuleFinding {
  const wanted = attribute.content[0];
  if (content === 'iso' && wanted === 'import') {
    const useFileId = attribute.steps.includes('*')
      ? 'Store'
      : 'Give it as file_id instead, which needs SSH. Or store';
    return finding(IMPORT_FROM_ISO, {
      subject: volume,
      message: `${path} names "${volume}", and Proxmox imports no disk from iso content.`,
      remedy: `${useFileId} an uncompressed image as import content, under a name that ends in .qcow2, .raw or .vmdk.`,
    });
  }
  return finding(WRONG_VOLUME, {
    subject: volume,
    message: `${path} takes ${wanted} content, which "${volume}" is not.`,
    remedy: `Name a file of the form DATASTORE:${wanted}/NAME.`,
  });
}

export function checkEnding(content: string, fileName: string, { stack }: Resource): RuleFinding[] {
  // After an unknown part, only a familiar format is surely the whole ending.
  const hasKnownEnding =
    isKnown(fileName) || /\0[^\0]*\.(iso|img|qcow2|raw|vmdk|ya?ml)(\.\w+)?$/.test(fileName);
  const endings = hasKnownEnding && missingEnding(content, fileName);
  if (!endings) return [];
  const advice = /\.(gz|xz|zst|bz2|lzo)$/.test(fileName)
    ? ' A compressed disk image must be iso content named .img, with decompression_algorithm set.'
    : '';
  return [
    finding(WRONG_EXTENSION, {
      subject: stack.show(fileName),
      message: `Proxmox does not accept the name "${stack.show(fileName)}" for ${content} content.`,
      remedy: `Use a file name that ends in ${endings}, or another content type.${advice} ProxmoxImage picks both from a URL.`,
    }),
  ];
}

function checkFileIsThere(
  volume: string,
  demand: Demand,
  { provider, skip }: Context,
): RuleFinding | undefined {
  const { cluster, endpoint } = provider;
  if (cluster.datastores.get(demand.datastore)?.shared !== false) return undefined;
  const placements = cluster.filesByVolume.get(volume)!;
  const missing = demand.nodes.filter((node) => !placements.some((file) => file.node === node));
  if (missing.length === 0) return undefined;
  // Under another endpoint, the same id may be another cluster's file.
  const isOurs = (other: string) => other === endpoint || !isKnown(other + endpoint);
  const files = placements.filter((file) => isOurs(file.provider.endpoint));
  const unknownNode = [...missing, ...files.map(({ node }) => node)].find((node) => !isKnown(node));
  if (unknownNode) return void skip(unknownNode);
  if (!files[0]) return undefined;
  const { stack } = demand.resource;
  return finding(ON_OTHER_NODE, {
    subject: stack.show(volume),
    message:
      `${demand.path} needs "${stack.show(volume)}" on ${listOf(missing)}, but ${describe(files[0].resource)} ` +
      `places it on "${files[0].node}", and "${stack.show(demand.datastore)}" is not shared.`,
    remedy: `Place the file on ${listOf(missing)} too (additionalNodeNames does that), or on shared storage.`,
  });
}

export function checkCloudInitSize(uses: Use[], { provider }: Context): RuleFinding[] {
  const volumes = uses.filter(({ path }) => /_data_file_id$|^cicustom$/.test(path)).flatMap(volumesIn);
  // Each has its own limit of a third of this.
  if (volumes.length < 4) return [];
  const sizes = volumes.map((volume) => {
    const file = provider.cluster.filesByVolume.get(volume)?.[0];
    return Buffer.byteLength(file?.resource.stack.text(file.data) ?? '');
  });
  const total = sizes.reduce((sum, size) => sum + size);
  if (total <= MAX_TOTAL_BYTES) return [];
  return [
    finding(SNIPPETS_TOO_LARGE, {
      message: `Its cloud-init snippets have ${total} bytes together, and Proxmox allows ${MAX_TOTAL_BYTES}.`,
      remedy: 'Move large files out of cloud-init, for example into a SyncedDirectory.',
    }),
  ];
}
