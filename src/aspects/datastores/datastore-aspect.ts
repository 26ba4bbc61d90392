import { IConstruct } from 'constructs';
import { CheckingAspect } from '../../findings/checking-aspect';
import type { CheckRun } from '../../findings/synth-checks';
import type { CheckingAspectOptions } from '../../findings/types';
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
 * Checks at synth every datastore and volume that a bpg or Telmate Proxmox resource names.
 *
 * @example
 * new DatastoreAspect(app, { inventory: Inventory.fromFile('storage.cfg') });
 */
export class DatastoreAspect extends CheckingAspect {
  constructor(
    scope: IConstruct,
    private readonly options: DatastoreAspectOptions = {},
  ) {
    super(scope, options);
  }

  /** @internal */
  protected _check({ stacks, report }: CheckRun): void {
    const { checkStacks } =
      require('../../proxmox/checks/check-stacks') as typeof import('../../proxmox/checks/check-stacks');
    const { inventory, inventoriesByAlias = {} } = this.options;
    const inventories = {
      main: inventory?._datastores,
      byAlias: new Map(Object.entries(inventoriesByAlias).map(([alias, each]) => [alias, each._datastores])),
    };
    const stacksByName = new Map(stacks.map((stack) => [stack.name, stack]));
    checkStacks(stacks, { inventories, env: process.env }, ({ stack, type, name }, found) => {
      const construct = stacksByName.get(stack.name)!.constructOf(name, type);
      if (this._covers(construct)) report(construct, [found]);
    });
  }
}
