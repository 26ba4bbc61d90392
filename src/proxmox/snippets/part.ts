/** A snippet, or one part of a multipart snippet. */
export interface SnippetPart {
  /** With a placeholder for each of `values`. */
  readonly bytes: Buffer;
  /** Tokens, by the index of their placeholder. */
  readonly values: readonly unknown[];
  readonly origin: 'file' | 'text' | 'object';
  readonly file?: string;
}

export type Role = 'user-data' | 'vendor-data' | 'network-data' | 'meta-data' | 'hook-script';

/** Whether cloud-init tells the format from the first line. */
export function needsHeader(role: Role): boolean {
  return role === 'user-data' || role === 'vendor-data';
}
