/** A snippet, or one part of a multipart snippet. */
export interface SnippetPart {
  /** With a placeholder for each of `values`. */
  readonly bytes: Buffer;
  /** Tokens, by the index of their placeholder. */
  readonly values: readonly unknown[];
  /** A `template` is the text of a provider's own resource, into which Terraform puts values as they are. */
  readonly origin: 'file' | 'text' | 'object' | 'template';
  readonly file?: string;
}

export type Role = 'user-data' | 'vendor-data' | 'network-data' | 'meta-data' | 'hook-script';

/** Whether cloud-init tells the format from the first line. */
export function needsHeader(role: Role): boolean {
  return role === 'user-data' || role === 'vendor-data';
}

/** The content that a construct of this library was given for one role. */
export interface DeclaredContent {
  readonly role: Role;
  readonly parts: readonly SnippetPart[];
}
