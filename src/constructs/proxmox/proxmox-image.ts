import { ITerraformDependable, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { TOKEN } from '../../cdktf/escape';
import { checkedScope } from '../../cdktf/scope';
import { errorMessage } from '../../common/errors';
import { reportAtSynth } from '../../findings/synth-checks';
import { ImageStorage, storageFor } from '../../proxmox/image-storage';
import { Checksum } from '../download/checksum';
import { DownloadedImage } from '../download/downloaded-image';
import { checkBlankDisks, IdRequests } from './blank-disks';
import { checkDestination, DatastoreFile } from './datastore-file';
import { DatastoreFileProps } from './datastore-file-props';
import { attachDiskImage, attachTemplate, VM } from './guests';
import { Instances } from './instances';
import { misuse } from './misuse';
import { NodeDownload, publishedNameOf } from './node-download';

const DEFAULT_TIMEOUT_SECONDS = 1800;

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
   * Tries `url` where Terraform runs, before the node does: the whole file before it replaces an image, and
   * otherwise its start. That takes Node, and Terraform 1.10 or OpenTofu 1.11. Turn it off for a URL that
   * only the node can reach.
   * @default true
   */
  readonly checkDownload?: boolean;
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
 * const volumeId = debian.fileId;
 */
export class ProxmoxImage extends Construct implements ITerraformDependable {
  /** The file's name on the datastore. */
  readonly fileName: string;
  /** `import`, `iso` or `vztmpl`. */
  readonly contentType: string;
  /** The attribute that takes `fileId`. */
  readonly attribute: ImageAttribute;

  private readonly file: DatastoreFile;
  private readonly requests: IdRequests = { fileId: 0, diskImportFrom: 0, diskFileId: 0, attachTo: 0 };

  constructor(scope: Construct, id: string, props: ProxmoxImageProps) {
    super(checkedScope(scope, 'ProxmoxImage'), id);
    checkOptions(this, props);
    const { file, storage } = props.image ? this.upload(props, props.image) : this.download(props);
    this.file = file;
    this.fileName = file.fileName;
    this.contentType = storage.content;
    this.attribute = storage.attribute as ImageAttribute;
    reportAtSynth(this, ({ config }) => checkBlankDisks(this, this.requests, file.nameExpression, config));
  }

  /** The volume id, such as `local:import/debian.qcow2`. It is known at plan time. */
  get fileId(): string {
    this.requests.fileId++;
    return this.file.fileId;
  }

  /** For a disk's `import_from`: `fileId`, or nothing if the image goes elsewhere. Prefer `attachTo`. */
  get diskImportFrom(): string | undefined {
    this.requests.diskImportFrom++;
    return this.attribute === ImageAttribute.IMPORT_FROM ? this.file.fileId : undefined;
  }

  /** For a disk's `file_id`: `fileId`, or nothing if the image goes elsewhere. Prefer `attachTo`. */
  get diskFileId(): string | undefined {
    this.requests.diskFileId++;
    return this.attribute === ImageAttribute.FILE_ID ? this.file.fileId : undefined;
  }

  /** Lets the image be listed in `dependsOn`. */
  get fqn(): string {
    return this.file.resources[0].fqn;
  }

  /**
   * Makes this image the first content of a VM's disk, or the template of a container. A guest that exists
   * stays as it is, whatever becomes of the image.
   *
   * @param guest A `proxmox_virtual_environment_vm` or `proxmox_virtual_environment_container`, from any bindings.
   * @param diskInterface The interface of one of the VM's disks, such as `scsi0`. A container takes none.
   */
  attachTo(guest: TerraformResource, diskInterface?: string): void {
    const { attribute, file } = this;
    this.requests.attachTo++;
    if (attribute === ImageAttribute.CDROM_FILE_ID) {
      throw misuse(this, "It is an ISO, which cannot be a disk. Give its fileId to the VM's cdrom block.");
    }
    if (attribute !== ImageAttribute.TEMPLATE_FILE_ID) {
      attachDiskImage(this, guest, diskInterface, { attribute, fileId: file.fileId });
    } else if (guest?.terraformResourceType === VM) {
      throw misuse(
        this,
        'It is an archive, which Proxmox takes for a container template and cannot use as a disk. Use the ' +
          "publisher's .qcow2 or .raw file, or give image a DownloadedImage with extract: '*.raw'.",
      );
    } else {
      attachTemplate(this, guest, file.fileId);
    }
  }

  /** Overrides an argument of the provider's file or download resource, on every node. */
  addOverride(path: string, value: unknown): void {
    this.file.addOverride(path, value);
  }

  private download(props: ProxmoxImageProps) {
    const published = { ...props, url: props.url!, checksum: props.checksum! };
    const storage = this.storageOf(publishedNameOf(this, published), props);
    const download = new NodeDownload(this, published, storage);
    const file = new DatastoreFile(this, props, new Instances(this), {
      ...storage,
      resourceType: 'proxmox_download_file',
      contentHash: download.contentHash,
      mayBeRenamed: storage.attribute === ImageAttribute.CDROM_FILE_ID,
      version: download.version,
      body: () => ({
        ...download.arguments(),
        decompression_algorithm: storage.decompression,
        // The provider would compare the stored size with the URL's, and replace an unpacked image on every plan.
        overwrite: false,
        overwrite_unmanaged: props.overwrite ?? false,
        upload_timeout: props.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
      }),
      lifecycle: () => download.lifecycle(),
    });
    download.protect(file.resources);
    return { file, storage };
  }

  private upload(props: ProxmoxImageProps, image: DownloadedImage) {
    const storage = this.storageOf(image.fileName, props);
    if (storage.decompression) {
      throw misuse(this, 'Proxmox cannot unpack an upload. Remove keepCompressed from the DownloadedImage.');
    }
    const file = new DatastoreFile(this, props, new Instances(this), {
      ...storage,
      resourceType: 'proxmox_virtual_environment_file',
      version: image._identity,
      mayBeRenamed: storage.attribute === ImageAttribute.CDROM_FILE_ID,
      sourceBlock: 'source_file',
      body: () => ({
        source_file: { path: image.localPath },
        overwrite: props.overwrite ?? false,
        timeout_upload: props.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
      }),
    });
    return { file, storage };
  }

  private storageOf(name: string, { useImport = true }: ProxmoxImageProps): ImageStorage {
    try {
      return storageFor(name.replace(TOKEN, ''), useImport);
    } catch (error) {
      throw misuse(this, errorMessage(error));
    }
  }
}

function checkOptions(construct: Construct, props: ProxmoxImageProps): void {
  checkDestination(construct, props);
  const { url, checksum, image, remoteFileName } = props;
  const isComplete = image ? !url && !checksum : typeof url === 'string' && checksum?._source;
  if (!isComplete)
    throw misuse(construct, 'Give either url and checksum, which may be Checksum.none(), or image.');
  if (image && !Construct.isConstruct(image)) {
    throw misuse(construct, 'image must be a DownloadedImage itself, not its localPath.');
  }
  if (image && remoteFileName) throw misuse(construct, 'Set remoteFileName on the DownloadedImage instead.');
}
