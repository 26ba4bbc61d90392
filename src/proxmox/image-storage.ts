import { UserError } from '../common/errors';
import { compressionOf, withoutCompression } from '../download/file-name';

type Attribute = 'import_from' | 'file_id' | 'cdrom.file_id' | 'template_file_id';

/** How a published image has to be stored for Proxmox to accept it. */
export interface ImageStorage {
  readonly content: 'iso' | 'import' | 'vztmpl';
  readonly ending: string;
  readonly decompression?: 'gz' | 'zst' | 'bz2' | 'lzo';
  readonly attribute: Attribute;
}

/** These publishers' `.img` files hold qcow2. Anyone else's may as well be raw. */
const QCOW2_NAMED_IMG = /cloudimg|^flatcar_production_(qemu|openstack|proxmoxve)|^cirros-.*-disk/i;

/** Archives that hold a disk image, although their endings are those of container templates. */
const ARCHIVED_DISK =
  /^debian-.*-(generic|genericcloud|nocloud|azure|ec2)-|cloudimg-\w+\.tar\.gz$|\.(raw|img|qcow2|vmdk|vhd)\.t|(^|[-_.])gc[ep][-_.]/i;

/** `useImport` is off for datastores that lack that content type, as all do before Proxmox VE 8.4. */
export function storageFor(publishedName: string, useImport: boolean): ImageStorage {
  const [archiveEnding] = /\.(?:tar(?:\.(?:gz|xz|zst|bz2))?|t[gx]z)$/i.exec(publishedName) ?? [];
  if (archiveEnding && ARCHIVED_DISK.test(publishedName)) {
    throw new UserError(
      `"${publishedName}" is an archive that holds a disk image, and Proxmox cannot take that out. Use the ` +
        "publisher's .qcow2 or .raw file, or give image a DownloadedImage with extract: '*.raw'. If it is a " +
        'container template, say so with a remoteFileName such as "rootfs.tar.xz".',
    );
  }
  if (archiveEnding) {
    const ending = archiveEnding.toLowerCase().replace(/^\.t([gx]z)$/, '.tar.$1');
    return { content: 'vztmpl', ending, attribute: 'template_file_id' };
  }

  const compression = /\.lzo$/i.test(publishedName) ? 'lzo' : compressionOf(publishedName);
  const unpacked = withoutCompression(publishedName.replace(/\.lzo$/i, ''));
  const [, stem = '', ending] = /^(.*)\.(iso|img|qcow2|raw|vmdk)$/i.exec(unpacked) ?? [];
  if (!ending) {
    throw new UserError(
      `Cannot tell what kind of image "${publishedName}" is. Set remoteFileName to a name that ends in .qcow2, ` +
        '.raw, .vmdk, .img or .iso, with .gz, .xz, .zst, .bz2 or .lzo after it if it is compressed, or in ' +
        '.tar.gz, .tar.xz or .tar.zst for a container template.',
    );
  }
  // Proxmox has no option for xz, but the zstd program that it runs unpacks that too.
  const decompression = compression === 'xz' ? 'zst' : compression;
  const format = /^img$/i.test(ending) && QCOW2_NAMED_IMG.test(stem) ? 'qcow2' : ending.toLowerCase();
  if (format === 'iso') return { content: 'iso', ending: '.iso', decompression, attribute: 'cdrom.file_id' };
  // Only iso content is decompressed, and only there is the format read from the file and not its name.
  if (decompression || format === 'img' || !useImport) {
    return { content: 'iso', ending: '.img', decompression, attribute: 'file_id' };
  }
  return { content: 'import', ending: `.${format}`, attribute: 'import_from' };
}
