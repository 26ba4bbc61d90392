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
import { knownSecretsIn } from '../../cdktf/known-secrets';
import { checkedScope } from '../../cdktf/scope';
import { StackFiles } from '../../cdktf/stack-files';
import { writeFileAtomically } from '../../common/write-file';
import { sha256 } from '../../proxmox/file-names';
import { appearsSecret } from '../../proxmox/snippets/formats';
import { ContentTrigger } from './content-trigger';
import { checkDestination, DatastoreFile } from './datastore-file';
import { DatastoreFileProps } from './datastore-file-props';
import { Instances } from './instances';
import { misuse } from './misuse';
import { renderContent, requireContent } from './render-content';
import { SnippetContent } from './snippet-content';
import { uploadSettings } from './snippet-secrecy';

/** What a snippet is for, which decides how it is checked. */
export enum SnippetRole {
  /** For `user_data_file_id`. It replaces the user, keys and host name that Proxmox would generate. */
  USER_DATA = 'user-data',
  /** For `vendor_data_file_id`. Proxmox's own user data stays, and wins where both set a key. */
  VENDOR_DATA = 'vendor-data',
  /** For `network_data_file_id`. */
  NETWORK_DATA = 'network-data',
  /** For `meta_data_file_id`. */
  META_DATA = 'meta-data',
  /** For `hook_script_file_id`. It runs on the node. */
  HOOK_SCRIPT = 'hook-script',
}

/** How the provider writes a snippet over SSH. */
export enum SnippetUploadMode {
  /** Through a shell, with sudo where it is needed. If the write fails, the provider prints the content. */
  STREAM = 'stream',
  /** Through SFTP, which needs write access to the folder. It takes bpg/proxmox 0.105 or later. */
  SFTP = 'sftp',
}

/** Properties of a `SnippetFile`. */
export interface SnippetFileProps extends DatastoreFileProps {
  /** What the file holds. It is stored in the Terraform state. */
  readonly content: SnippetContent;
  /**
   * What the snippet is for.
   * @default SnippetRole.USER_DATA
   */
  readonly role?: SnippetRole;
  /**
   * Keeps the content out of plans and errors, and from other users of the node. It is in the state either
   * way. Content that holds a value which Terraform knows to be sensitive is always treated so.
   * @default - true if the content appears to hold a password, a private key or an access token
   */
  readonly sensitive?: boolean;
  /**
   * Octal permissions, such as `0700`.
   * @default - `0600` for sensitive content and otherwise the node's default; `0700` and `0755` for a hook script
   */
  readonly fileMode?: string;
  /**
   * How the provider writes the file.
   * @default - SFTP for sensitive content, and otherwise STREAM
   */
  readonly uploadMode?: SnippetUploadMode;
  /**
   * Makes one file for each of the iterator's keys. The content and the other options may use the iterator.
   * @default - one file
   */
  readonly forEach?: ITerraformIterator;
}

/**
 * Cloud-init data or a hook script on a Proxmox datastore. An edit uploads it again and keeps the VM.
 *
 * @example
 * const userData = new SnippetFile(stack, 'user-data', {
 *   nodeName: 'pve',
 *   datastoreId: 'local',
 *   content: SnippetContent.cloudConfig({ packages: ['nginx'] }),
 * });
 * const userDataFileId = userData.fileId;
 */
export class SnippetFile extends Construct implements ITerraformDependable {
  /**
   * For a VM's `user_data_file_id` and the like. It is known at plan time, and an edit does not change it.
   * With `forEach`, use it in a resource that iterates over the same keys.
   */
  readonly fileId: string;
  /** The file's name on the datastore. */
  readonly fileName: string;
  /** The SHA-256 of the content, in hexadecimal. It is a token if the content holds one. */
  readonly contentHash: string;

  private readonly file: DatastoreFile;
  private readonly trigger: ContentTrigger;

  constructor(scope: Construct, id: string, props: SnippetFileProps) {
    super(checkedScope(scope, 'SnippetFile'), id);
    checkOptions(this, props);
    const role = props.role ?? SnippetRole.USER_DATA;
    const isExecutable = role === SnippetRole.HOOK_SCRIPT;
    const instances = new Instances(this, props.forEach);
    const { bytes, template } = renderContent(this, instances, props.content, role);
    const text = template === undefined ? undefined : instances.local(this, 'content', template).own;
    this.contentHash = bytes ? sha256(bytes) : Fn.sha256(Token.asString(ref(text!, TerraformStack.of(this))));

    const isSecret = props.sensitive ?? holdsSecret(this, props.content);
    const guarded = (expression: string) => `\${${isSecret ? `sensitive(${expression})` : expression}}`;
    // The hash of a known template around a weak password would give the password away.
    const guardedHash = guarded(bytes ? `"${this.contentHash}"` : `sha256(${text})`);
    const upload = uploadSettings(this, {
      ...props,
      isExecutable,
      isSecret,
      contentWithTokens: bytes ? undefined : text,
    });

    const sourceBlock = text ? 'source_raw' : 'source_file';
    const carrier = text
      ? { data: guarded(text) }
      : { path: this.addToStackFolder(bytes!), checksum: guardedHash };
    this.file = new DatastoreFile(this, props, instances, {
      resourceType: 'proxmox_virtual_environment_file',
      content: 'snippets',
      ending: isExecutable ? '.sh' : '.yaml',
      contentHash: this.contentHash,
      version: [guardedHash, upload.fileMode ?? '', props.fileMode !== undefined],
      followsVersion: true,
      sourceBlock,
      body: () => ({
        [sourceBlock]: carrier,
        overwrite: props.overwrite ?? false,
        file_mode: upload.fileMode,
        upload_mode: upload.uploadMode,
      }),
      lifecycle: upload.lifecycle,
    });
    this.fileId = this.file.fileId;
    this.fileName = this.file.fileName;
    this.trigger = new ContentTrigger(this, instances, guardedHash);
  }

  /** Lets the snippet be listed in `dependsOn`. */
  get fqn(): string {
    return this.file.resources[0].fqn;
  }

  /** The `fileId` of one instance of `forEach`. */
  fileIdFor(key: string): string {
    return this.file.fileIdFor(key);
  }

  /** Replaces these resources whenever the content changes. Calling it on deployed ones replaces nothing. */
  replaceOnChange(...resources: TerraformResource[]): void {
    for (const resource of resources) this.trigger.replace(resource);
  }

  /** Overrides an argument of the provider's file resource, on every node. */
  addOverride(path: string, value: unknown): void {
    this.file.addOverride(path, value);
  }

  /** Bytes that a Terraform string would alter travel as a file. Returns its path. */
  private addToStackFolder(bytes: Buffer): string {
    const name = `snippet-${sha256(this.node.path).slice(0, 16)}`;
    return StackFiles.of(this).add(name, (file) => writeFileAtomically(file, bytes));
  }
}

function holdsSecret(snippet: Construct, { _parts: parts }: SnippetContent): boolean {
  return parts
    .map(({ bytes }) => bytes.toString())
    .some((text) => appearsSecret(text) || knownSecretsIn(snippet, text).length > 0);
}

function checkOptions(snippet: Construct, props: SnippetFileProps): void {
  checkDestination(snippet, props);
  requireContent(snippet, 'content', props.content);
  const { role, uploadMode, fileMode } = props;
  if (role !== undefined && !Object.values(SnippetRole).includes(role)) {
    throw misuse(snippet, `role must be a SnippetRole, such as SnippetRole.VENDOR_DATA, not "${role}".`);
  }
  if (uploadMode !== undefined && !Object.values(SnippetUploadMode).includes(uploadMode)) {
    throw misuse(snippet, `uploadMode must be SnippetUploadMode.STREAM or .SFTP, not "${uploadMode}".`);
  }
  if (fileMode === undefined || Token.isUnresolved(fileMode)) return;
  if (typeof fileMode !== 'string' || !/^0?[0-7]{3}$/.test(fileMode)) {
    throw misuse(snippet, `fileMode must be octal text, such as "0755", not ${JSON.stringify(fileMode)}.`);
  }
}
