import { UserError } from '../common/errors';

export type Algorithm = 'sha256' | 'sha512';

export interface Digest {
  readonly algorithm: Algorithm;
  /** In lower case. */
  readonly hex: string;
}

/** Where the digest of a download comes from. */
export type ChecksumSource =
  | ({ readonly kind: 'pinned' } & Digest)
  | { readonly kind: 'sums'; readonly url: string; readonly fileName?: string }
  | { readonly kind: 'none' };

export const HEX_LENGTHS: Record<Algorithm, number> = { sha256: 64, sha512: 128 };

/** Reads a digest as people paste it: in either case, with blanks around it or a `sha256:` before it. */
export function parseDigest(algorithm: Algorithm, text: string): Digest {
  const hex = text.trim().toLowerCase().replace(`${algorithm}:`, '');
  if (hex.length !== HEX_LENGTHS[algorithm] || !/^[0-9a-f]+$/.test(hex)) {
    throw new UserError(
      `"${text}" is not a ${algorithm} checksum, which is ${HEX_LENGTHS[algorithm]} hexadecimal digits. ` +
        `This has ${hex.length} characters.`,
    );
  }
  return { algorithm, hex };
}
