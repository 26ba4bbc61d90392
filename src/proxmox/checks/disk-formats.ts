import { defineRule, finding, RuleFinding } from '../../common/finding';
import { Use } from './attributes';
import { Cluster } from './clusters';
import { Resource } from './resource';

const UNSUPPORTED = defineRule({
  id: 'datastore-disk-format',
  severity: 'error',
  summary:
    'A new disk is `qcow2` or `vmdk` on storage that holds only raw disks, such as LVM-thin, ZFS or Ceph.',
});
const CONVERTED = defineRule({
  id: 'datastore-disk-format-ignored',
  severity: 'warning',
  summary: 'An imported or cloned disk asks for `qcow2` or `vmdk` on such storage, and would become raw.',
});

/** Plain LVM is not among them, since Proxmox VE 9 can put qcow2 on it. */
const RAW_ONLY = ['lvmthin', 'zfspool', 'zfs', 'rbd', 'iscsi', 'iscsidirect'];

export function checkDiskFormat(guest: Resource, use: Use, cluster: Cluster): RuleFinding[] {
  const { attribute, block, value } = use;
  if (!block || attribute.holds !== 'datastore' || attribute.content[0] !== 'images') return [];
  const name = 'file_format' in block ? 'file_format' : 'format';
  const format = guest.stack.text(block[name]);
  const type = cluster.datastores.get(value)?.type ?? '';
  if (!['qcow2', 'vmdk'].includes(format) || !RAW_ONLY.includes(type)) return [];
  const isClone = Boolean(guest.body.clone_id) || guest.stack.blocks(guest.body, 'clone').length > 0;
  const isCopied = isClone || Boolean(block.file_id ?? block.import_from);
  const path = use.path.replace(/\w+$/, name);
  return [
    finding(isCopied ? CONVERTED : UNSUPPORTED, {
      subject: path,
      message: `${path} is ${format}, and the datastore "${guest.stack.show(value)}" is ${type}, which holds only raw disks.`,
      remedy:
        'Set it to "raw". That is the format of the disk on the datastore, whatever an image for it has.',
    }),
  ];
}
