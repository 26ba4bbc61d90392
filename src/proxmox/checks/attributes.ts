import { isObject } from '../../common/is-object';
import { asList, Body, kindOf, Resource } from './resource';

/** An attribute that names storage. */
export interface Attribute {
  /** Blocks and then the attribute. `*` stands for every key of a map, or every block in a block. */
  readonly steps: readonly string[];
  /** A volume is `datastore:name`. A mount may be a datastore, a volume or a path on the node. */
  readonly holds: 'datastore' | 'volume' | 'mount' | 'cicustom';
  /** What it accepts, usual type first. Empty if the datastore need only exist. */
  readonly content: readonly string[];
  /** What the provider uses where the block is present and the attribute is not. */
  readonly fallback?: string;
}

/** An attribute's value in one resource. */
export interface Use {
  readonly attribute: Attribute;
  /** Such as `disk[1].datastore_id`. */
  readonly path: string;
  readonly value: string;
  readonly isDefault: boolean;
  /** The block that has the attribute, unless only Terraform knows it. */
  readonly block?: Body;
}

const of =
  (holds: Attribute['holds']) =>
  (path: string, content: string, fallback?: string): Attribute => ({
    steps: path.split('.'),
    holds,
    content: content ? content.split(' ') : [],
    fallback,
  });
const datastore = of('datastore');
const volume = of('volume');
const mount = of('mount');
const cicustom = of('cicustom');

const CONTAINER_ROOT = datastore('disk.datastore_id', 'rootdir', 'local');

/** By the kind of resource. Those that place a file are in `placedFileOf`. */
const ATTRIBUTES = new Map<string, Attribute[]>(
  Object.entries({
    // bpg/proxmox
    vm: [
      ...['disk', 'efi_disk', 'tpm_state', 'initialization'].map((block) =>
        datastore(`${block}.datastore_id`, 'images', 'local-lvm'),
      ),
      datastore('clone.datastore_id', 'images'),
      ...['user', 'vendor', 'network', 'meta'].map((slot) =>
        volume(`initialization.${slot}_data_file_id`, 'snippets'),
      ),
      volume('hook_script_file_id', 'snippets'),
      volume('disk.file_id', 'iso import images'),
      volume('disk.import_from', 'import images'),
      volume('cdrom.file_id', 'iso images'),
    ],
    container: [
      CONTAINER_ROOT,
      datastore('clone.datastore_id', 'rootdir'),
      mount('mount_point.volume', 'rootdir'),
      volume('operating_system.template_file_id', 'vztmpl'),
      volume('hook_script_file_id', 'snippets'),
    ],
    cloned_vm: [
      datastore('clone.target_datastore', 'images'),
      datastore('disk.*.datastore_id', 'images'),
      volume('disk.*.file', 'images iso'),
      volume('disk.*.import_from', 'import images'),
      volume('cdrom.*.file_id', 'iso images'),
    ],
    vm2: [volume('cdrom.*.file_id', 'iso images')],
    backup_job: [datastore('storage', 'backup'), datastore('fleecing.storage', 'images')],
    pool_membership: [datastore('storage_id', '')],

    // Telmate/proxmox
    vm_qemu: [
      ...['disk', 'disks.*.*.disk', 'disks.*.*.cloudinit', 'efidisk', 'tpm_state'].map((block) =>
        datastore(`${block}.storage`, 'images'),
      ),
      datastore('cloudinit_cdrom_storage', 'images'),
      ...['iso', 'disk.iso', 'disks.*.*.cdrom.iso'].map((path) => volume(path, 'iso')),
      cicustom('cicustom', 'snippets'),
    ],
    lxc: [
      datastore('rootfs.storage', 'rootdir'),
      mount('mountpoint.storage', 'rootdir'),
      datastore('clone_storage', 'rootdir'),
      volume('ostemplate', 'vztmpl'),
      volume('hookscript', 'snippets'),
    ],
    lxc_disk: [mount('storage', 'rootdir')],
    lxc_guest: [
      ...['root_mount', 'mount', 'mounts.*.data', 'clone'].map((block) =>
        datastore(`${block}.storage`, 'rootdir'),
      ),
      datastore('template.storage', 'vztmpl'),
    ],
  }),
);

const NODE_ATTRIBUTES = ['node_name', 'node', 'target_node', 'target_nodes'];

/** The nodes that a resource may be on. */
export function nodesOf({ stack, body }: Resource): string[] {
  return NODE_ATTRIBUTES.flatMap((name) => (body[name] ? stack.list(body[name]) : []));
}

export function usesOf({ stack, type, body }: Resource): Use[] {
  const uses: Use[] = [];

  function walk(attribute: Attribute, block: Body, depth: number, prefix: string): void {
    const step = attribute.steps[depth]!;
    if (depth === attribute.steps.length - 1) {
      const isDefault = (block[step] ?? undefined) === undefined;
      const value = isDefault ? attribute.fallback : stack.text(block[step]);
      if (value) uses.push({ attribute, path: prefix + step, value, isDefault, block });
      return;
    }
    if (step !== '*' && block[step] === undefined && block.dynamic === undefined) return;
    for (const key of step === '*' ? blockNames(block) : [step]) {
      stack.blocks(block, key).forEach((inner, index) => {
        const path = Array.isArray(block[key]) ? `${prefix}${key}[${index}]` : prefix + key;
        if (isObject(inner)) walk(attribute, inner, depth + 1, `${path}.`);
        else uses.push({ attribute, path, value: String(inner), isDefault: false });
      });
    }
  }

  for (const attribute of ATTRIBUTES.get(kindOf(type)) ?? []) {
    if (attribute !== CONTAINER_ROOT) walk(attribute, body, 0, '');
    // A clone keeps its source's root disk. Any other container has one, even without the block.
    else if (stack.blocks(body, 'clone').length > 0) continue;
    else walk(attribute, stack.blocks(body, 'disk').length > 0 ? body : { disk: {} }, 0, '');
  }
  return uses;
}

function blockNames({ dynamic, ...blocks }: Body): string[] {
  return Object.keys(Object.assign(blocks, ...asList(dynamic)));
}
