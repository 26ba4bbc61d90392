import { IConstruct } from 'constructs';
import { UserError } from '../../common/errors';
import { isObject } from '../../common/is-object';
import { CheckingAspect } from '../../findings/checking-aspect';
import { constructsIn } from '../../findings/proxmox-resources';
import type { CheckRun } from '../../findings/synth-checks';
import type { CheckingAspectOptions } from '../../findings/types';
import type { Inventories } from '../../proxmox/checks/clusters';
import { yamlFeatures } from '../../proxmox/on-first-use';
import type { Inventory } from './inventory';

/** Options for `DatastoreAspect`. */
export interface DatastoreAspectOptions extends CheckingAspectOptions {
  /**
   * The cluster of the default provider, and of aliases that have the same endpoint.
   * @default - none, which leaves the checks that need no inventory
   */
  readonly inventory?: Inventory;
  /**
   * Other clusters, by their provider's alias.
   * @default - none
   */
  readonly inventoriesByAlias?: Record<string, Inventory>;
}

/**
 * Checks at synth every datastore and volume that a bpg or Telmate Proxmox resource names, and the snippets
 * of the provider's own file resources.
 *
 * @example
 * new DatastoreAspect(app, { inventory: Inventory.fromFile('storage.cfg') });
 */
export class DatastoreAspect extends CheckingAspect {
  private readonly inventories: Inventories;

  constructor(scope: IConstruct, options: DatastoreAspectOptions = {}) {
    super(scope, options);
    if ('_datastores' in options)
      throw new UserError('DatastoreAspect takes options. Write new DatastoreAspect(app, { inventory }).');
    const { inventory, inventoriesByAlias = {} } = options;
    if (!isObject(inventoriesByAlias)) {
      throw new UserError(
        "DatastoreAspect: inventoriesByAlias must be an object, such as { lab: Inventory.fromFile('lab.json') }.",
      );
    }
    const aliases = Object.entries(inventoriesByAlias);
    this.inventories = {
      main: inventory === undefined ? undefined : datastoresOf(inventory, 'inventory'),
      byAlias: new Map(
        aliases.map(([alias, each]) => [alias, datastoresOf(each, `inventoriesByAlias.${alias}`)]),
      ),
    };
  }

  /** @internal */
  protected _check({ stacks, report }: CheckRun): void {
    const { constructOf, contentOf } = constructsIn(stacks);
    const surroundings = { inventories: this.inventories, env: process.env, contentOf };
    yamlFeatures().checkStacks(stacks, surroundings, (resource, found) => {
      const construct = constructOf(resource);
      if (this._covers(construct)) report(construct, [found]);
    });
  }
}

/** It does not go by the class, since the inventory may come from a second copy of this library. */
function datastoresOf(inventory: Inventory, option: string): Inventory['_datastores'] {
  if (inventory?._datastores) return inventory._datastores;
  throw new UserError(
    `DatastoreAspect: ${option} must be an Inventory. Make one with Inventory.fromFile(path) or Inventory.of([...]).`,
  );
}
