import { Kind } from '../entry';
import { Phase } from '../hooks';

/** What a sync would do on one host. `groundwork diff --json` prints these as they are. */
export interface HostDiff {
  readonly construct: string;
  /** The element of `forEach`. */
  readonly key?: string;
  readonly host?: string;
  readonly destination?: string;
  /** It is `unknown` if the host, its login or the destination is known only to an apply. */
  readonly status: 'unchanged' | 'changes' | 'unknown' | 'failed';
  /** Why it is `unknown` or `failed`. */
  readonly reason?: string;
  readonly files: FileChange[];
  readonly hooks: Array<{ readonly phase: Phase; readonly command: string }>;
  readonly release?: { readonly action: 'stay' | 'reuse' | 'build'; readonly id?: string };
  readonly notes: string[];
}

export interface FileChange {
  readonly path: string;
  /** To `overwrite` is to change what the sync did not place there. */
  readonly action: 'add' | 'change' | 'overwrite' | 'permissions' | 'remove';
  /** Where the content on the host comes from, if not from the sync. */
  readonly onHost?: 'edited' | 'foreign';
  readonly before?: FileState;
  readonly after?: FileState;
  /** The hunks of a unified diff. */
  diff?: string;
  /** Why a file has none. */
  noDiff?: NoDiff;
}

export type NoDiff = 'sensitive' | 'private' | 'binary' | 'large' | 'unreadable' | 'unknown' | 'limit';

export interface FileState {
  readonly kind: Kind;
  /** In octal. A link has none. */
  readonly mode?: string;
  /** Given where they change. */
  readonly uid?: number;
  readonly gid?: number;
  /** Where a link leads. */
  readonly target?: string;
}
