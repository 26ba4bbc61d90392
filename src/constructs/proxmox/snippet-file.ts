import { ITerraformDependable, TerraformResource, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import type { DatastoreFileProps } from './datastore-file-props';
import type { SnippetContent } from './snippet-content';

/** What a snippet is for, which decides how it is checked. */
export enum SnippetRole {
  /** For `user_data_file_id`. It replaces the user, keys and host name that Proxmox would generate. */
  USER_DATA = 'user-data',
  /** For `vendor_data_file_id`. It adds to what Proxmox generates. */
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
  /** Through a shell, with sudo where it is needed. */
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
   * Hides the content from plan output. It is in the state either way, and Terraform always hides content
   * that holds a sensitive value.
   * @default - true if the content appears to hold a password, a private key or an access token
   */
  readonly sensitive?: boolean;
  /**
   * Octal permissions, such as `0700`.
   * @default - `0755` for a hook script, and otherwise the node's default
   */
  readonly fileMode?: string;
  /**
   * How the provider writes the file.
   * @default SnippetUploadMode.STREAM
   */
  readonly uploadMode?: SnippetUploadMode;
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
  /** For a VM's `user_data_file_id` and the like. It is known at plan time, and an edit does not change it. */
  readonly fileId: string;
  /** The file's name on the datastore. */
  readonly fileName: string;
  /** The SHA-256 of the content, in hexadecimal. It is a token if the content holds one. */
  readonly contentHash: string;

  private readonly resource: TerraformResource;
  private readonly triggerValue: string;
  private trigger?: PlainResource;

  constructor(scope: Construct, id: string, props: SnippetFileProps) {
    super(scope, id);
    const { uploadSnippet } = require('./snippet-upload') as typeof import('./snippet-upload');
    const upload = uploadSnippet(this, props);
    this.fileId = upload.fileId;
    this.fileName = upload.fileName;
    this.contentHash = upload.contentHash;
    this.resource = upload.resource;
    this.triggerValue = upload.guardedHash;
  }

  /** Lets the snippet be listed in `dependsOn`. */
  get fqn(): string {
    return this.resource.fqn;
  }

  /** Replaces these resources whenever the content changes. Calling it on deployed ones replaces nothing. */
  replaceOnChange(...resources: TerraformResource[]): void {
    this.trigger ??= new PlainResource(this, 'trigger', 'terraform_data', () => ({
      triggers_replace: { content: this.triggerValue },
    }));
    // Unlike the whole resource, its id does not change when the content merely becomes sensitive.
    const reference = `${this.trigger.address}.id`;
    for (const resource of resources) {
      if (TerraformStack.of(resource) !== TerraformStack.of(this)) {
        throw new Error(`${this.node.path} cannot replace ${resource.node.path}, which is in another stack.`);
      }
      const { replaceTriggeredBy = [] } = resource.lifecycle ?? {};
      resource.lifecycle = { ...resource.lifecycle, replaceTriggeredBy: [...replaceTriggeredBy, reference] };
      unquoteTriggersInHcl(resource);
    }
  }
}

/** cdktf's HCL writer quotes a list's items, which Terraform refuses here. It leaves text in brackets alone. */
function unquoteTriggersInHcl(resource: TerraformResource): void {
  const render = resource.toHclTerraform.bind(resource);
  resource.toHclTerraform = () => {
    const fragment = render();
    const lifecycle =
      fragment.resource?.[resource.terraformResourceType]?.[resource.friendlyUniqueId]?.lifecycle;
    const triggers = lifecycle?.replace_triggered_by;
    if (Array.isArray(triggers)) lifecycle.replace_triggered_by = `[${triggers.join(', ')}]`;
    return fragment;
  };
}
