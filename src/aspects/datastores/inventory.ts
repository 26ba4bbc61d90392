import { Token } from 'cdktf';
import { UserError } from '../../common/errors';
import { Datastore } from '../../proxmox/inventory/datastore';
import { declaredInventory } from '../../proxmox/inventory/declared';
import { readInventory } from '../../proxmox/inventory/read';

/** A datastore, as its section of `storage.cfg` describes it. */
export interface DatastoreConfig {
  /** Such as `local`. */
  readonly datastoreId: string;
  /**
   * Such as `dir`, `nfs` or `lvmthin`.
   * @default "dir"
   */
  readonly storageType?: string;
  /**
   * Any of `images`, `rootdir`, `iso`, `vztmpl`, `backup`, `snippets` and `import`.
   * @default - what Proxmox gives that storage type
   */
  readonly content?: string[];
  /**
   * The nodes that have it.
   * @default - every node
   */
  readonly nodes?: string[];
  /**
   * Whether all nodes see the same files.
   * @default - true for network storage such as `nfs`, and otherwise false
   */
  readonly shared?: boolean;
  /**
   * Whether it is switched off.
   * @default false
   */
  readonly disabled?: boolean;
}

/**
 * The datastores of one Proxmox cluster.
 *
 * @example
 * const inventory = Inventory.of([{ datastoreId: 'nas', storageType: 'nfs', content: ['iso', 'snippets'] }]);
 */
export class Inventory {
  /**
   * Reads a copy of `/etc/pve/storage.cfg`, the JSON of the API's or `pvesh`'s `/storage`, or the file that
   * `groundwork datastores` writes. The path is relative to the working directory.
   */
  static fromFile(path: string): Inventory {
    if (typeof path !== 'string' || Token.isUnresolved(path)) {
      throw new UserError(
        "Inventory.fromFile reads its file at synth, so it needs a plain path, such as 'datastores.json'.",
      );
    }
    return new Inventory(readInventory(path));
  }

  /** Takes the datastores from code. */
  static of(datastores: DatastoreConfig[]): Inventory {
    return new Inventory(declaredInventory(datastores));
  }

  /** @internal */
  readonly _datastores: readonly Datastore[];

  private constructor(datastores: readonly Datastore[]) {
    this._datastores = datastores;
  }

  /** Its datastores, with Proxmox's defaults filled in. */
  get datastores(): DatastoreConfig[] {
    return this._datastores.map(({ id, type, content, nodes, shared, disabled }) => ({
      datastoreId: id,
      storageType: type,
      content: content && [...content],
      nodes: nodes && [...nodes],
      shared,
      disabled,
    }));
  }
}
