import { ITerraformDependable, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { Checksum } from '../download/checksum';
import type { DownloadedImage } from '../download/downloaded-image';
import type { DatastoreFileProps } from './datastore-file-props';

/** The attribute of a bpg/proxmox guest that takes an image's `fileId`. */
export enum ImageAttribute {
  /** `import_from` in a VM's `disk` block. It needs only the API. */
  IMPORT_FROM = 'import_from',
  /** `file_id` in a VM's `disk` block. It needs SSH to the node. */
  FILE_ID = 'file_id',
  /** `file_id` in a VM's `cdrom` block. */
  CDROM_FILE_ID = 'cdrom.file_id',
  /** `template_file_id` in a container's `operating_system` block. */
  TEMPLATE_FILE_ID = 'template_file_id',
}

/** Properties of a `ProxmoxImage`. Give either `url` and `checksum`, or `image`. */
export interface ProxmoxImageProps extends DatastoreFileProps {
  /**
   * The HTTP or HTTPS URL that the node downloads. It is stored in the Terraform state.
   * @default - `image` is uploaded
   */
  readonly url?: string;
  /**
   * How the node verifies the download. It is required with `url`.
   * @default - `image` has its own
   */
  readonly checksum?: Checksum;
  /**
   * An image to download where Terraform runs and upload from there, for nodes without internet access.
   * @default - the node downloads `url`
   */
  readonly image?: DownloadedImage;
  /**
   * The name of the published file, which tells its format, for a URL that does not end in it.
   * @default - the last segment of the URL's path
   */
  readonly remoteFileName?: string;
  /**
   * Stores an uncompressed disk image as `import` content. Without this it is stored as `iso` content,
   * which suits Proxmox VE before 8.4 and datastores that lack `import`.
   * @default true
   */
  readonly useImport?: boolean;
  /**
   * How long the download or upload may take.
   * @default 1800
   */
  readonly timeoutSeconds?: number;
}

/**
 * A disk image, ISO or container template on a Proxmox datastore, stored in a form that Proxmox accepts.
 *
 * @example
 * const debian = new ProxmoxImage(stack, 'debian', {
 *   nodeName: 'pve',
 *   datastoreId: 'local',
 *   url: 'https://images.example.com/debian-13.qcow2',
 *   checksum: Checksum.sha256(publishedDigest),
 * });
 * const importFrom = debian.diskImportFrom;
 */
export class ProxmoxImage extends Construct implements ITerraformDependable {
  /** The volume id, such as `local:import/debian.qcow2`. It is known at plan time. */
  readonly fileId: string;
  /** The file's name on the datastore. */
  readonly fileName: string;
  /** `import`, `iso` or `vztmpl`. */
  readonly contentType: string;
  /** The attribute that takes `fileId`. */
  readonly attribute: ImageAttribute;
  /** For a disk's `importFrom`: `fileId`, or nothing if the image goes elsewhere. */
  readonly diskImportFrom?: string;
  /** For a disk's `fileId`: `fileId`, or nothing if the image goes elsewhere. */
  readonly diskFileId?: string;

  private readonly resource: TerraformResource;

  constructor(scope: Construct, id: string, props: ProxmoxImageProps) {
    super(scope, id);
    const { transferImage } = require('./image-transfer') as typeof import('./image-transfer');
    const { resource, fileId, fileName, placement } = transferImage(this, props);
    this.resource = resource;
    this.fileId = fileId;
    this.fileName = fileName;
    this.contentType = placement.content;
    this.attribute = placement.attribute as ImageAttribute;
    this.diskImportFrom = this.attribute === ImageAttribute.IMPORT_FROM ? fileId : undefined;
    this.diskFileId = this.attribute === ImageAttribute.FILE_ID ? fileId : undefined;
  }

  /** Lets the image be listed in `dependsOn`. */
  get fqn(): string {
    return this.resource.fqn;
  }
}
