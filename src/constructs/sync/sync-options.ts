import { ITerraformDependable, ITerraformIterator } from 'cdktf';
import { Target } from './target';

/** The kind of resource that stands for a sync in the state. */
export enum TriggerResource {
  /** Built into Terraform 1.4 and later, and into OpenTofu. */
  TERRAFORM_DATA = 'terraform_data',
  /** From the hashicorp/null provider. */
  NULL_RESOURCE = 'null_resource',
}

/** Shell commands that run on the host, in the order of these options. A failing line fails its command. */
export interface HookOptions {
  /**
   * Shell commands that run on the host in a copy of the new tree. A failure changes nothing.
   *
   * @default - none
   */
  readonly validate?: string[];

  /**
   * Shell commands that run after `validate` and only if something will change, such as to drain the host.
   * A failure changes nothing.
   *
   * @default - none
   */
  readonly beforeChange?: string[];

  /**
   * Shell commands that check the new files in place, before `onChange`. A failure brings the previous
   * files back.
   *
   * @default - none
   */
  readonly verify?: string[];

  /**
   * Shell commands that run in the destination, in order, once the files are in place.
   *
   * @default - none
   */
  readonly onChange?: string[];

  /**
   * Shell commands that run after the hooks. If they or the hooks fail, the previous files come back.
   *
   * @default - none
   */
  readonly healthCheck?: string[];

  /**
   * Shell commands that undo `beforeChange`. They run last, once the host is healthy, also after a rollback.
   *
   * @default - none
   */
  readonly afterChange?: string[];
}

/** What `SyncedDirectory` and `SyncedFile` have in common. */
export interface SyncOptions extends HookOptions {
  /**
   * The machine to sync to.
   *
   * @default - `targets` is given
   */
  readonly target?: Target;

  /**
   * A fleet, by names that stay the same. Each host has a resource of its own.
   *
   * @default - `target` is given
   */
  readonly targets?: Record<string, Target>;

  /**
   * Syncs once for each element. Use its values in `target`, the destination, hooks and generated files.
   *
   * @default - no iteration
   */
  readonly forEach?: ITerraformIterator;

  /**
   * Rolls `targets` out this many at a time, in the order of their names, and stops at the first failure.
   *
   * @default - all at once, after the canaries
   */
  readonly batchSize?: number;

  /**
   * The names in `targets` that go first, as a batch of their own.
   *
   * @default - none
   */
  readonly canaries?: string[];

  /**
   * How many tries of the health check may fail.
   *
   * @default 5
   */
  readonly healthCheckAttempts?: number;

  /**
   * The pause between those tries.
   *
   * @default 2
   */
  readonly healthCheckIntervalSeconds?: number;

  /**
   * The pause between the hooks and the first try of the health check.
   *
   * @default 3
   */
  readonly healthCheckDelaySeconds?: number;

  /**
   * How many tries in a row must pass.
   *
   * @default 1
   */
  readonly healthCheckSuccesses?: number;

  /**
   * How long each command may take.
   *
   * @default 300
   */
  readonly hookTimeoutSeconds?: number;

  /**
   * Makes each plan connect to the host, and show files that were edited or deleted there.
   *
   * @default false
   */
  readonly detectDrift?: boolean;

  /**
   * Removes what was placed on destroy, and from the old place once every sync has succeeded.
   *
   * @default false
   */
  readonly deleteOnDestroy?: boolean;

  /**
   * The kind of resource that stands for the sync.
   *
   * @default TriggerResource.TERRAFORM_DATA
   */
  readonly triggerResource?: TriggerResource;

  /**
   * What must exist before the sync starts.
   *
   * @default - only what its tokens refer to
   */
  readonly dependsOn?: ITerraformDependable[];
}
