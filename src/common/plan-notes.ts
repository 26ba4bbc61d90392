/**
 * The runner's steps for one file tell each other what a plan holds through small files, the notes. A note
 * counts only in the plan that wrote it, and in the apply of that plan. A lost note costs only a download.
 */
export type Note =
  /** No resource that uses the file has a change for which it may read the file. */
  | 'idle'
  /** No resource that uses the file is created or replaced. */
  | 'kept'
  /** No such resource gets another file. */
  | 'pinned'
  /** The plan has tried to get the file. The note holds why that failed, if it did. */
  | 'tried';

/** When an action that writes a file is started. In a plan it leaves a failure in a note, and exits with 0. */
export type Phase = 'plan' | 'apply';

/** The file holds the plan's nonce on its first line, and then the note's text. */
export function noteFile(prefix: string, note: Note): string {
  return `${prefix}.${note}`;
}
