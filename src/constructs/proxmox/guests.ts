/** Puts files into the VMs and containers that the user has declared. */
import { TerraformResource, Token } from 'cdktf';
import { IConstruct } from 'constructs';
import { amendResource } from '../../cdktf/amend-resource';
import { blocksOf, Body, changeNestedBlock } from '../../cdktf/nested-block';
import { isObject } from '../../common/is-object';
import { misuse } from './misuse';

export const VM = 'proxmox_virtual_environment_vm';
export const CONTAINER = 'proxmox_virtual_environment_container';

/** The attributes through which a disk gets its first content. */
export const DISK_ORIGINS = ['import_from', 'file_id'];

export function isGuest(construct: IConstruct): construct is TerraformResource {
  return (
    TerraformResource.isTerraformResource(construct) &&
    [VM, CONTAINER].includes(construct.terraformResourceType)
  );
}

/** Gives a VM's disk its first content. Whatever the image becomes later, the VM stays as it is. */
export function attachDiskImage(
  image: IConstruct,
  vm: TerraformResource,
  diskInterface: string | undefined,
  origin: { attribute: string; fileId: string },
): void {
  requireType(image, vm, VM);
  if (!/^(ide|sata|scsi|virtio)\d+$/.test(diskInterface ?? '')) {
    throw misuse(image, "attachTo needs the disk's interface as plain text, such as attachTo(vm, 'scsi0').");
  }
  let index = 0;
  changeNestedBlock(vm, 'disk', (body) => {
    const disks = declaredBlocks(image, vm, body, 'disk');
    index = disks.length === 0 ? 0 : disks.findIndex((disk) => disk.interface === diskInterface);
    if (index < 0) {
      const present = disks.map((disk) => disk.interface).join(', ');
      throw misuse(
        image,
        `${vm.node.path} has no disk ${diskInterface}, only ${present}. Name one of those, or add it.`,
      );
    }
    if (DISK_ORIGINS.some((attribute) => isSetOtherwise(disks[index]?.[attribute], origin.fileId))) {
      throw misuse(
        image,
        `The disk ${diskInterface} of ${vm.node.path} already has an image. Remove one of the two.`,
      );
    }
    return { index, texts: { interface: diskInterface!, [origin.attribute]: origin.fileId } };
  });
  // Both, since an image in another format goes into the other attribute.
  amendResource(vm, () => ({
    lifecycle: { ignore_changes: DISK_ORIGINS.map((attribute) => `disk[${index}].${attribute}`) },
  }));
}

/** Gives a container its template. Whatever the template becomes later, the container stays as it is. */
export function attachTemplate(image: IConstruct, container: TerraformResource, fileId: string): void {
  requireType(image, container, CONTAINER);
  changeNestedBlock(container, 'operating_system', (body) => {
    const [system] = declaredBlocks(image, container, body, 'operating_system');
    if (isSetOtherwise(system?.template_file_id, fileId)) {
      throw misuse(image, `${container.node.path} already has a template. Remove one of the two.`);
    }
    return { index: 0, texts: { template_file_id: fileId } };
  });
  amendResource(container, () => ({
    lifecycle: { ignore_changes: ['operating_system[0].template_file_id'] },
  }));
}

export function attachCloudInitDisk(
  disk: IConstruct,
  vm: TerraformResource,
  fileId: string,
  driveInterface?: string,
): void {
  requireType(disk, vm, VM);
  if (driveInterface !== undefined && !/^(ide[0-3]|sata[0-5]|scsi(\d|1[0-3]))$/.test(driveInterface)) {
    throw misuse(
      disk,
      `A CD-ROM drive can be ide0 to ide3, sata0 to sata5 or scsi0 to scsi13, not "${driveInterface}".`,
    );
  }
  changeNestedBlock(vm, 'cdrom', (body) => {
    if (declaredBlocks(disk, vm, body, 'initialization').length > 0) {
      throw misuse(
        disk,
        `${vm.node.path} has an initialization block, for which Proxmox adds a cloud-init disk of its own. ` +
          'The guest would read only one of the two. Move those settings into userData and networkData.',
      );
    }
    const [drive] = declaredBlocks(disk, vm, body, 'cdrom');
    if (isSetOtherwise(drive?.file_id, fileId)) {
      throw misuse(
        disk,
        `${vm.node.path} already uses its CD-ROM drive, and the provider allows only one. Remove its fileId.`,
      );
    }
    const chosen = driveInterface ?? (drive?.interface as string | undefined) ?? readableInterface(body);
    if (blocksOf(body.disk).some((other) => other.interface === chosen)) {
      throw misuse(
        disk,
        `${vm.node.path} has a disk at ${chosen}. Give attachTo a free interface, such as 'sata5'.`,
      );
    }
    return { index: 0, texts: { file_id: fileId, interface: chosen } };
  });
  refuseLeftoverDrive(vm);
}

/**
 * When a VM loses its `initialization` block, the provider removes nothing on the node, and plans that removal
 * and a reboot again in every apply. Ignoring the block ends this, and shows the condition what the VM has.
 */
function refuseLeftoverDrive(vm: TerraformResource): void {
  const drives = 'compact(self.initialization[*].interface)';
  const condition = {
    condition: `\${length(${drives}) == 0}`,
    error_message: [
      "The VM still has Proxmox's own cloud-init drive, which the provider does not remove.",
      `Run this on its node: qm set \${self.id} --delete %{ for drive in ${drives} }\${drive}%{ endfor }.`,
      'To keep the guest from repeating its first boot, also set instance-id in the metaData of the',
      'CloudInitDisk to what this prints in the guest: cloud-init query instance_id',
    ].join(' '),
  };
  amendResource(vm, () => ({
    lifecycle: { ignore_changes: ['initialization'], postcondition: [condition] },
  }));
}

/** An Arm machine has no IDE. That of q35 is really SATA, for which Debian's cloud kernel has no driver. */
function readableInterface({ machine, cpu }: Body): string {
  const mayLackIde = Token.isUnresolved(machine) || /q35|virt/.test(String(machine ?? ''));
  return mayLackIde || blocksOf(cpu)[0]?.architecture === 'aarch64' ? 'scsi13' : 'ide2';
}

function requireType(file: IConstruct, guest: TerraformResource, type: string): void {
  if (guest?.terraformResourceType === type) return;
  const given = guest?.terraformResourceType ? `, not a ${guest.terraformResourceType}` : '';
  throw misuse(file, `attachTo needs a ${type} for this file${given}. Anything else takes fileId.`);
}

function declaredBlocks(file: IConstruct, guest: TerraformResource, body: Body, type: string): Body[] {
  const isComputed = [body[type] ?? []].flat().some((block) => !isObject(block));
  if (isComputed || blocksOf(body.dynamic).some((dynamic) => type in dynamic)) {
    throw misuse(
      file,
      `attachTo cannot see the ${type} blocks of ${guest.node.path}, which Terraform computes. Put fileId into them yourself.`,
    );
  }
  return blocksOf(body[type]);
}

function isSetOtherwise(present: unknown, fileId: string): boolean {
  return Boolean(present) && present !== fileId;
}
