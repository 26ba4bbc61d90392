import {
  Fn,
  ITerraformDependable,
  ITerraformIterator,
  ref,
  TerraformResource,
  TerraformStack,
  Token,
} from 'cdktf';
import { Construct } from 'constructs';
import { PlainBlock } from '../../cdktf/blocks';
import { forEachExpression } from '../../cdktf/private-fields';
import { checkedScope } from '../../cdktf/scope';
import { sha256 } from '../../proxmox/file-names';
import { yamlFeatures } from '../../proxmox/on-first-use';
import { Role } from '../../proxmox/snippets/part';
import { placeholder } from '../../proxmox/snippets/placeholders';
import { FILES_FOLDER } from '../download/file-commands';
import { requireEphemeralCommands, runnerCall, UNKNOWN_UNTIL_APPLY } from '../download/local-commands';
import { ContentTrigger } from './content-trigger';
import { checkDestination, DatastoreFile, defaultFileName } from './datastore-file';
import { DatastoreFileProps } from './datastore-file-props';
import { attachCloudInitDisk } from './guests';
import { Instances } from './instances';
import { misuse } from './misuse';
import { escaped, renderContent, requireContent } from './render-content';
import { SnippetContent } from './snippet-content';

const OPTIONS = ['userData', 'vendorData', 'networkData', 'metaData'] as const;

/** Properties of a `CloudInitDisk`. Give at least one of the four kinds of data. */
export interface CloudInitDiskProps extends DatastoreFileProps {
  /**
   * Users, keys, packages, commands and so on. Proxmox adds nothing to it.
   * @default - an empty cloud-config
   */
  readonly userData?: SnippetContent;
  /**
   * Defaults in the same form as user data, which wins where both set a key.
   * @default - none
   */
  readonly vendorData?: SnippetContent;
  /**
   * A network configuration of version 1 or 2.
   * @default - the guest uses DHCP on its first interface
   */
  readonly networkData?: SnippetContent;
  /**
   * Meta data, such as `local-hostname`. Unless it sets `instance-id`, one is added that no edit changes.
   * @default - only that instance id
   */
  readonly metaData?: SnippetContent;
  /**
   * Makes one disk for each of the iterator's keys. The data and the other options may use the iterator.
   * @default - one disk
   */
  readonly forEach?: ITerraformIterator;
}

/**
 * Cloud-init data as a NoCloud ISO on a Proxmox datastore. It needs only an API token, and its content stays
 * out of the Terraform state. An edit uploads it again and keeps the VM.
 *
 * @example
 * const seed = new CloudInitDisk(stack, 'seed', {
 *   nodeName: 'pve',
 *   datastoreId: 'local',
 *   userData: SnippetContent.cloudConfig({ hostname: 'web', packages: ['nginx'] }),
 * });
 * const cdromFileId = seed.fileId;
 */
export class CloudInitDisk extends Construct implements ITerraformDependable {
  /**
   * For the `file_id` of a VM's `cdrom`. It is known at plan time, and an edit does not change it. With
   * `forEach`, use it in a resource that iterates over the same keys.
   */
  readonly fileId: string;
  /** The file's name on the datastore. */
  readonly fileName: string;

  private readonly instances: Instances;
  private readonly file: DatastoreFile;
  private readonly trigger: ContentTrigger;

  constructor(scope: Construct, id: string, props: CloudInitDiskProps) {
    super(checkedScope(scope, 'CloudInitDisk'), id);
    checkOptions(this, props);
    this.instances = new Instances(this, props.forEach);
    const files = this.instances.local(this, 'files', {
      // cloud-init passes over a disk that lacks one of the first two.
      'user-data': this.encode(props.userData ?? SnippetContent.cloudConfig({}), 'user-data'),
      'meta-data': this.encode(this.metaDataWithInstanceId(props), 'meta-data'),
      'vendor-data': props.vendorData && this.encode(props.vendorData, 'vendor-data'),
      'network-config': props.networkData && this.encode(props.networkData, 'network-data'),
    });
    const contentHash = `sha256(jsonencode(${files.own}))`;
    // The hash of a known template around a weak password would give the password away.
    const hiddenHash = `\${sensitive(${contentHash})}`;
    this.trigger = new ContentTrigger(this, this.instances, hiddenHash);

    const { build, path } = this.buildInApply(files.own);
    const lifecycle = {
      // The provider sets `changed` when the local file is missing, as it is on any other machine.
      ignore_changes: ['source_file[0].path', 'source_file[0].changed'],
      replace_triggered_by: [this.trigger.reference],
    };
    this.file = new DatastoreFile(this, props, this.instances, {
      resourceType: 'proxmox_virtual_environment_file',
      content: 'iso',
      ending: '.iso',
      contentHash: Fn.nonsensitive(Fn.sensitive(ref(contentHash, TerraformStack.of(this)))),
      version: hiddenHash,
      prerequisite: build.address,
      sourceBlock: 'source_file',
      body: () => ({ source_file: { path }, overwrite: props.overwrite ?? false }),
      lifecycle: () => lifecycle,
    });
    this.fileId = this.file.fileId;
    this.fileName = this.file.fileName;
  }

  /** Lets the disk be listed in `dependsOn`. */
  get fqn(): string {
    return this.file.resources[0].fqn;
  }

  /**
   * Puts the disk into the CD-ROM drive of a bpg/proxmox VM, which must have no `initialization` block.
   *
   * @param vm A `proxmox_virtual_environment_vm`, from any bindings.
   * @param driveInterface Where the drive is connected. The default is `ide2`, or `scsi13` on a q35 or Arm machine.
   */
  attachTo(vm: TerraformResource, driveInterface?: string): void {
    attachCloudInitDisk(this, vm, this.fileId, driveInterface);
    this.instances.requireSameKeys(vm);
  }

  /** The `fileId` of one instance of `forEach`. */
  fileIdFor(key: string): string {
    return this.file.fileIdFor(key);
  }

  /** Replaces these resources whenever the data changes. Calling it on deployed ones replaces nothing. */
  replaceOnChange(...resources: TerraformResource[]): void {
    for (const resource of resources) this.trigger.replace(resource);
  }

  /** Overrides an argument of the provider's file resource, on every node. */
  addOverride(path: string, value: unknown): void {
    this.file.addOverride(path, value);
  }

  /** One file's content in base64. Its findings are reported on a child that is named after the role. */
  private encode(content: SnippetContent, role: Role): string {
    const scope = new Construct(this, role);
    const { bytes, template } = renderContent(scope, this.instances, content, role);
    if (bytes) return escaped(bytes.toString('base64'));
    return `\${base64encode(${this.instances.local(scope, 'content', template).own})}`;
  }

  /** The id follows the file's name, so whatever keeps that name also keeps the guest's identity. */
  private metaDataWithInstanceId({
    metaData = SnippetContent.fromText(''),
    fileName,
  }: CloudInitDiskProps): SnippetContent {
    if (metaData._isMultipart) return metaData;
    const part = metaData._parts[0]!;
    const name = fileName ?? defaultFileName(this, this.instances, '.iso');
    const text = part.bytes.toString();
    const isKnown = !Token.isUnresolved(name);
    const completed = yamlFeatures().withInstanceId(text, isKnown ? name : placeholder(part.values.length));
    if (completed === text) return metaData;
    const values = isKnown ? part.values : [...part.values, name];
    return SnippetContent._fromPart({ ...part, bytes: Buffer.from(completed), values });
  }

  /**
   * Has the runner write the ISO during the apply, before the upload. As with a DownloadedImage, the path is
   * unknown in every plan, and an ephemeral resource gets the content, so that nothing stores or prints it.
   */
  private buildInApply(files: string): { build: PlainBlock; path: string } {
    const { iterator } = this.instances;
    const name = `${sha256(this.node.path).slice(0, 16)}${iterator ? '-${sha256(each.key)}' : ''}.iso`;
    const path = `${UNKNOWN_UNTIL_APPLY}${FILES_FOLDER}/cloud-init/${name}`;
    requireEphemeralCommands(this);
    const build = new PlainBlock(this, 'build', 'ephemeral', 'local_command', () => ({
      for_each: iterator && forEachExpression(iterator),
      ...runnerCall(this, 'cloud-init-disk', path),
      stdin: `\${jsonencode(${files})}`,
    }));
    return { build, path };
  }
}

function checkOptions(disk: Construct, props: CloudInitDiskProps): void {
  checkDestination(disk, props);
  const given = OPTIONS.filter((option) => props[option] !== undefined);
  if (given.length === 0) throw misuse(disk, `Give at least one of ${OPTIONS.join(', ')}.`);
  for (const option of given) requireContent(disk, option, props[option]!);
}
