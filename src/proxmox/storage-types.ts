const FILES = ['iso', 'vztmpl', 'backup', 'snippets', 'import'];
const DISKS = ['images', 'rootdir'];

export const CONTENT_TYPES: readonly string[] = [...FILES, ...DISKS];

export interface StorageType {
  readonly holds: readonly string[];
  /** What it holds when its section has no `content` line. */
  readonly defaultContent: readonly string[];
  readonly alwaysShared: boolean;
}

const local = (holds: readonly string[], defaultContent = holds): StorageType => ({
  holds,
  defaultContent,
  alwaysShared: false,
});
const shared = (holds: readonly string[], defaultContent = holds): StorageType => ({
  holds,
  defaultContent,
  alwaysShared: true,
});

/** The types that ship with Proxmox VE. Third-party plugins add others, about which we assume nothing. */
export const STORAGE_TYPES: ReadonlyMap<string, StorageType> = new Map([
  ['dir', local(CONTENT_TYPES, DISKS)],
  ['btrfs', local(CONTENT_TYPES, DISKS)],
  ['nfs', shared(CONTENT_TYPES, ['images'])],
  ['cifs', shared(CONTENT_TYPES, ['images'])],
  ['cephfs', shared(FILES, ['backup'])],
  ['glusterfs', shared([...FILES, 'images'], ['images'])],
  ['lvmthin', local(DISKS)],
  ['zfspool', local(DISKS)],
  ['lvm', local(DISKS, ['images'])],
  ['rbd', shared(DISKS, ['images'])],
  ['zfs', shared(['images'])],
  ['iscsi', shared(['images'])],
  ['iscsidirect', shared(['images'])],
  ['pbs', shared(['backup'])],
  ['esxi', local(['import'])],
]);

export function typesThatHold(content: string): string[] {
  return [...STORAGE_TYPES].filter(([, { holds }]) => holds.includes(content)).map(([name]) => name);
}

/** The storage type of the datastore that one of bpg's `storage_*` resources creates. */
export function storageTypeCreatedBy(resourceType: string): string | undefined {
  const name = /^proxmox_(?:virtual_environment_)?storage_(\w+)$/.exec(resourceType)?.[1] ?? '';
  const type = name === 'directory' ? 'dir' : name;
  return STORAGE_TYPES.has(type) ? type : undefined;
}
