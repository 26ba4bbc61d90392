import { ITerraformDependable, ITerraformIterator } from 'cdktf';
import { Target } from './target';

/** Sets permissions on the host for the paths that match. Later rules win. */
export interface PermissionRule {
  /** In gitignore syntax. A folder's pattern also matches all that it holds. */
  readonly pattern: string;

  /**
   * For files, in octal, such as `0600`.
   *
   * @default - the source's, without group and other write
   */
  readonly mode?: string;

  /**
   * For folders, in octal, such as `0750`.
   *
   * @default - the source's, without group and other write
   */
  readonly directoryMode?: string;

  /**
   * A user's name or number on the host. Giving files away takes root.
   *
   * @default - the login user
   */
  readonly owner?: string;

  /**
   * A group's name or number on the host.
   *
   * @default - what a new file in the destination gets
   */
  readonly group?: string;
}

/** A command that runs only when certain paths have changed. */
export interface PathHook {
  /** In gitignore syntax. */
  readonly paths: string[];

  /** A shell command, run in the destination. */
  readonly command: string;

  /**
   * How long the command may take.
   *
   * @default - `hookTimeoutSeconds`
   */
  readonly timeoutSeconds?: number;
}

/** A file that is synced beside the source's. */
export interface GeneratedFile {
  /** Relative to the destination. */
  readonly path: string;

  /** The text. Its tokens get their values at apply, and the rest arrives exactly. */
  readonly content: string;

  /**
   * Gives the file mode 0600, and keeps its content out of the log. No content ever reaches the state.
   *
   * @default - true if the content holds a token
   */
  readonly sensitive?: boolean;

  /**
   * Stands in the plan and the state for the hash of the tokens' values: a new value syncs again.
   * Needed for an ephemeral value, which Terraform cannot compare.
   *
   * @default - the SHA-256 of the content
   */
  readonly contentVersion?: string;
}

/** Places each version in a folder of its own, and switches the link `current` to it in one rename. */
export interface ReleaseOptions {
  /**
   * How many releases stay on the host, the live one included.
   *
   * @default 5
   */
  readonly keep?: number;

  /**
   * Paths that live outside the releases and are never removed, such as `uploads/` and `.env`.
   * They are relative to a release, and a folder's ends with a slash.
   *
   * @default - none
   */
  readonly shared?: string[];
}

/** The kind of resource that stands for a sync in the state. */
export enum TriggerResource {
  /** Built into Terraform 1.4 and later, and into OpenTofu. */
  TERRAFORM_DATA = 'terraform_data',
  /** From the hashicorp/null provider. */
  NULL_RESOURCE = 'null_resource',
}

/** Options of `SyncedDirectory`. */
export interface SyncedDirectoryProps {
  /** The local folder, relative to the working directory. It is read when the construct is created. */
  readonly source: string;

  /** The absolute path on the host that receives the content of `source`. */
  readonly destination: string;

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
   * @default - all at once
   */
  readonly batchSize?: number;

  /**
   * What to leave out, in gitignore syntax. `.git`, `.terraform`, `cdktf.out`, state files and tfvars
   * are left out too, unless a pattern such as `!*.tfvars` brings them back.
   *
   * @default - only those
   */
  readonly exclude?: string[];

  /**
   * Accepts a source without files, which deletes all that was placed from it before.
   *
   * @default false
   */
  readonly allowEmptySource?: boolean;

  /**
   * Accepts an apply that shrinks a tree of a hundred files or more to under a tenth.
   *
   * @default - true under `allowEmptySource`, and otherwise false
   */
  readonly allowShrink?: boolean;

  /**
   * Modes, owners and groups, by pattern.
   *
   * @default - the source's modes without group and other write, and the login user as the owner
   */
  readonly permissions?: PermissionRule[];

  /**
   * Files made from text and tokens, synced beside the source's.
   *
   * @default - none
   */
  readonly generatedFiles?: GeneratedFile[];

  /**
   * Files to overwrite in place, in gitignore syntax. They keep their inode, as a single-file bind
   * mount needs, but do not change atomically.
   *
   * @default - every file is replaced atomically
   */
  readonly inPlace?: string[];

  /**
   * Files that are created if they are missing, and otherwise never overwritten or deleted,
   * in gitignore syntax.
   *
   * @default - none
   */
  readonly preserve?: string[];

  /**
   * Files on the host that no sync placed and that must go, in gitignore syntax. They are saved first.
   *
   * @default - all such files stay
   */
  readonly purge?: string[];

  /**
   * Places each version in `releases/ID` under the destination, and points the link `current` at it.
   *
   * @default - files change in the destination itself
   */
  readonly releases?: ReleaseOptions;

  /**
   * Small text files whose changes the plan shows line by line, in gitignore syntax.
   * Their content lands in the state.
   *
   * @default - the plan shows names only
   */
  readonly showDiff?: string[];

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
   * Commands for certain paths, which run after `onChange`.
   *
   * @default - none
   */
  readonly onPathChange?: PathHook[];

  /**
   * Shell commands that run after the hooks. If they or the hooks fail, the previous files come back.
   *
   * @default - none, and no rollback
   */
  readonly healthCheck?: string[];

  /**
   * Shell commands that undo `beforeChange`. They run last, once the host is healthy, also after a rollback.
   *
   * @default - none
   */
  readonly afterChange?: string[];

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
