import { Construct } from 'constructs';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { Consumer } from './consumer';
import { Condition, FileCommands, FILES_FOLDER, Pending, Producer } from './file-commands';
import { FileDigest, Unpacking, WiredFile } from './file-uses';
import { UNKNOWN_UNTIL_APPLY } from './local-commands';
import { canBeHad, guardReplacements } from './replacement-guard';
import { StackWiring } from './stack-wiring';

export interface OnDemandFileOptions extends Omit<Producer, 'target'> {
  /** 32 hexadecimal digits, not sensitive. A new value replaces the resources that use the file. */
  readonly identity: PlainLocal;
  readonly fileName: string;
  /** A new value replaces them too. It is no part of the identity, which deployed resources hold without it. */
  readonly unpacking?: Unpacking;
  /** Shows whether a resource that was deployed by other means holds this file. */
  readonly digest?: FileDigest;
}

/** Where a file goes, relative to the stack's folder. The folder of `identity` holds no other files. */
export function targetOf({ identity, fileName }: OnDemandFileOptions): string {
  return `${FILES_FOLDER}/${identity.friendlyUniqueId}/${identity.fqn}/${fileName}`;
}

/**
 * A local file that the runner writes when a resource needs it. Give `path.fqn` to any resource.
 *
 * The path is unknown in every plan, so no provider looks for the file then. In the apply an ephemeral
 * resource writes it, before whatever depends on it, whatever the reason for that change. As it would also
 * run for resources that do not change, the data source `idle` leaves it a note during a plan in which none does.
 */
export class OnDemandFile implements WiredFile {
  readonly identity: PlainLocal;
  readonly unpacking?: Unpacking;
  readonly digest?: FileDigest;
  readonly path: PlainLocal;
  readonly fetch: PlainBlock;
  readonly precondition: Condition;

  constructor(
    readonly construct: Construct,
    options: OnDemandFileOptions,
  ) {
    const target = targetOf(options);
    const commands = new FileCommands(construct, { ...options, target });
    this.identity = options.identity;
    this.unpacking = options.unpacking;
    this.digest = options.digest;
    this.path = new PlainLocal(construct, 'path', () => UNKNOWN_UNTIL_APPLY + target);
    this.fetch = commands.fetchInApply(UNKNOWN_UNTIL_APPLY);

    const wiring = StackWiring.of(construct);
    wiring.add(this);
    const consumers = () => wiring.consumersOf(this);
    const pending = (of: (consumer: Consumer) => Pending): Pending => {
      const all = consumers().map(of);
      return {
        values: all.flatMap(({ values }) => values),
        resources: [...all.flatMap(({ resources }) => resources), ...wiring.dependantsOf(this)],
      };
    };
    const isIdle = commands.noteUnless('idle', () => pending((consumer) => consumer.untilRead(this)));
    guardReplacements(commands, {
      isIdle,
      untilCreated: () => pending((consumer) => consumer.untilCreated(this)),
      // A state from 0.1.0 has only the pin.
      deployed: () =>
        consumers().flatMap((consumer) => [...consumer.has('record', this), ...consumer.has('pin', this)]),
    });

    // That guard sees every reason for a replacement, but comes after the resources, so `-target` leaves it
    // out. This one sees only a new file, and comes before them.
    const upstream = () => consumers().filter(({ hasIndependentPins }) => hasIndependentPins);
    this.precondition = canBeHad(commands.within('pins'), 'pinned', {
      untilCreated: () => ({
        values: upstream().flatMap((consumer) => consumer.untilPinned(this)),
        resources: [],
      }),
      deployed: () => upstream().flatMap((consumer) => consumer.has('record', this)),
    });
  }
}
