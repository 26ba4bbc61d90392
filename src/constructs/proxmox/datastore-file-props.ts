import { ITerraformDependable, TerraformProvider } from 'cdktf';

/** Where a file goes on a Proxmox cluster. */
export interface DatastoreFileProps {
  /** The node that receives the file. */
  readonly nodeName: string;
  /** The datastore, such as `local`. */
  readonly datastoreId: string;
  /**
   * More nodes that each get a copy under the same `fileId`. Shared storage needs none.
   * @default - none
   */
  readonly additionalNodeNames?: string[];
  /**
   * The file's name on the datastore: letters, digits, `_`, `.` and `-`.
   * @default - a name that is unique to this stack and construct
   */
  readonly fileName?: string;
  /**
   * Puts a hash of the content in the generated name, as `create_before_destroy` requires. New content then
   * changes `fileId`, which replaces most VMs that use it.
   * @default false
   */
  readonly hashInName?: boolean;
  /**
   * Takes over a file of the same name that something else placed.
   * @default false
   */
  readonly overwrite?: boolean;
  /**
   * Asks the node during the plan whether the datastore takes this content, and stops with the fix if not.
   * @default true
   */
  readonly checkDatastore?: boolean;
  /**
   * A configuration of bpg/proxmox.
   * @default - the stack's default one
   */
  readonly provider?: TerraformProvider;
  /**
   * What must exist before the file is placed.
   * @default - nothing
   */
  readonly dependsOn?: ITerraformDependable[];
}
