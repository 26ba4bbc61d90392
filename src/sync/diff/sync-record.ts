/** Of the files in a stack's folder that hold a `SyncRecord`. */
export const SYNC_RECORD_PREFIX = 'diff-';

/** What synth leaves for `groundwork diff` of one sync resource: what Terraform would hand to the runner. */
export interface SyncRecord {
  readonly constructPath: string;
  /** Relative to the stack folder. */
  readonly jobFile: string;
  /** A Terraform expression for each value that the job needs, by its number there. */
  readonly values: string[];
  /** The expression of the resource's `for_each`. With it, the values may refer to `each`. */
  readonly forEach?: string;
}
