import { HookOptions, SyncOptions } from './sync-options';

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
   * @default - true if the content holds a token that may be a secret, or a sensitive value from `TfvarsAspect.read`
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

/** What differs for one host of `targets`. Each list of hooks replaces the common one. */
export interface TargetOverrides extends HookOptions {
  /**
   * Files for this host only. One with the path of a common generated file takes its place.
   *
   * @default - only the common ones
   */
  readonly generatedFiles?: GeneratedFile[];
}

/** Options of `SyncedDirectory`. */
export interface SyncedDirectoryProps extends SyncOptions {
  /**
   * The local folder, relative to the working directory. It is read when the construct is created.
   *
   * @default - only `generatedFiles` are synced
   */
  readonly source?: string;

  /** The absolute path on the host that receives the content of `source`. */
  readonly destination: string;

  /**
   * What to leave out, in gitignore syntax. `.git`, `.terraform`, `cdktf.out`, state files, tfvars and
   * litter such as `.DS_Store` are left out too, unless a pattern such as `!*.tfvars` brings them back.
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
   * Commands for certain paths, which run after `onChange`.
   *
   * @default - none
   */
  readonly onPathChange?: PathHook[];

  /**
   * Files and hooks for single hosts, by their names in `targets`.
   *
   * @default - all hosts get the same
   */
  readonly perTarget?: Record<string, TargetOverrides>;
}

/** A file, link or folder that a sync places. */
export interface SyncedEntry {
  /** Relative to the destination. */
  readonly path: string;

  /** In octal, such as `0644`. */
  readonly mode: string;

  /**
   * The owner that a rule gives it.
   *
   * @default - no rule does
   */
  readonly owner?: string;

  /**
   * The group that a rule gives it.
   *
   * @default - no rule does
   */
  readonly group?: string;

  /**
   * Where it points.
   *
   * @default - it is no link
   */
  readonly linkTarget?: string;

  /**
   * The name of the host that gets this generated file.
   *
   * @default - all hosts get the same
   */
  readonly targetName?: string;
}
