import { UserError } from '../common/errors';
import { compressionOf, unpackedName } from '../download/file-name';

type Attribute = 'import_from' | 'file_id' | 'cdrom.file_id' | 'template_file_id';

/** How a published image has to be stored for Proxmox to accept it. */
export interface Placement {
  readonly content: 'iso' | 'import' | 'vztmpl';
  readonly ending: string;
  readonly decompression?: 'gz' | 'zst' | 'bz2' | 'lzo';
  readonly attribute: Attribute;
}

/** These publishers' `.img` files hold qcow2. Anyone else's may as well be raw. */
const QCOW2_NAMED_IMG = /cloudimg|^flatcar_production_(qemu|openstack|proxmoxve)|^cirros-.*-disk/i;

/** `useImport` is off for datastores that lack that content type, as all do before Proxmox VE 8.4. */
export function placeImage(publishedName: string, useImport: boolean): Placement {
  const [archiveEnding] = /\.(?:tar(?:\.(?:gz|xz|zst|bz2))?|t[gx]z)$/i.exec(publishedName) ?? [];
  if (archiveEnding) {
    const ending = archiveEnding.toLowerCase().replace(/^\.t([gx]z)$/, '.tar.$1');
    return { content: 'vztmpl', ending, attribute: 'template_file_id' };
  }

  const compression = /\.lzo$/i.test(publishedName) ? 'lzo' : compressionOf(publishedName);
  const unpacked = unpackedName(publishedName.replace(/\.lzo$/i, ''));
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
