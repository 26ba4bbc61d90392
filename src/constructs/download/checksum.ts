import { Token } from 'cdktf';
import { Algorithm, ChecksumSource, Digest, HEX_LENGTHS, parseDigest } from '../../download/digest';
import { parseHttpUrl } from '../../download/url';

/** Options for a publisher's checksum file. */
export interface ChecksumFileOptions {
  /**
   * The name under which the checksum file lists the download.
   *
   * @default - the last segment of the download's URL
   */
  readonly fileName?: string;
}

/** Where `groundwork lock` finds an image's digest. Each option must be known at synth. */
export interface LockedChecksumOptions {
  /**
   * The URL of the publisher's checksum file, such as `SHA256SUMS`.
   *
   * @default - locking downloads the image and hashes it
   */
  readonly sumsUrl?: string;

  /**
   * The name under which the checksum file lists the download.
   *
   * @default - the last segment of the download's URL
   */
  readonly fileName?: string;

  /**
   * The URL of a detached OpenPGP signature of the checksum file, or of the image if there is no `sumsUrl`.
   *
   * @default - with `publicKey`, the checksum file must be clear-signed
   */
  readonly signatureUrl?: string;

  /**
   * The publisher's OpenPGP keys, as `gpg --export --armor` prints them. One of them must have signed.
   *
   * @default - no signature is checked
   */
  readonly publicKey?: string;
}

/**
 * How a download is verified. A checksum describes the file as published, before any decompression.
 *
 * @example
 * const checksum = Checksum.fromUrl('https://images.example.com/SHA256SUMS', { fileName: 'alpine.qcow2' });
 */
export class Checksum {
  /** A SHA-256 digest, as 64 hexadecimal digits. */
  static sha256(hex: string): Checksum {
    return Checksum.pinned('sha256', hex);
  }

  /** A SHA-512 digest, as 128 hexadecimal digits. */
  static sha512(hex: string): Checksum {
    return Checksum.pinned('sha512', hex);
  }

  /**
   * A publisher's checksum file, such as `SHA256SUMS`, in GNU, BSD, bare, sectioned or clear-signed form.
   * A signature on it is not checked.
   */
  static fromUrl(url: string, options: ChecksumFileOptions = {}): Checksum {
    if (!Token.isUnresolved(url)) parseHttpUrl(url, "The checksum file's URL");
    return new Checksum({ kind: 'sums', url, fileName: options.fileName });
  }

  /**
   * The digest that `groundwork lock` has recorded in `groundwork.lock.json`.
   *
   * The image stays the same, whatever its URL serves, until `groundwork lock --upgrade` records another.
   */
  static locked(options: LockedChecksumOptions = {}): Checksum {
    checkLockedOptions(options);
    return new Checksum({ kind: 'locked', ...options });
  }

  /** No verification, for publishers that offer no checksum. */
  static none(): Checksum {
    return new Checksum({ kind: 'none' });
  }

  private static pinned(algorithm: Algorithm, hex: string): Checksum {
    if (typeof hex !== 'string')
      throw new Error(`Checksum.${algorithm} needs the digest, as hexadecimal text.`);
    const digest = Token.isUnresolved(hex) ? { algorithm, hex } : parseDigest(algorithm, hex);
    return new Checksum({ kind: 'pinned', ...digest });
  }

  /**
   * Its strings may hold tokens, which nothing has checked yet.
   *
   * @internal
   */
  readonly _source: ChecksumSource | ({ readonly kind: 'locked' } & LockedChecksumOptions);

  /** @internal */
  readonly _deployed?: Digest;

  private constructor(source: Checksum['_source'], deployed?: Digest) {
    this._source = source;
    this._deployed = deployed;
  }

  /**
   * Moves an image that was deployed with `fromUrl` or `none` to this pinned or locked checksum, and does
   * not replace it.
   *
   * `hex` is the digest of the build that is deployed. The image stays while this checksum has that digest
   * and the URL stays the same. The first `groundwork lock` records this digest. Remove the call once
   * the image has moved on to another build.
   */
  keepDeployed(hex: string): Checksum {
    const source = this._source;
    if (source.kind !== 'pinned' && source.kind !== 'locked') {
      throw new Error('keepDeployed belongs on Checksum.sha256, Checksum.sha512 or Checksum.locked.');
    }
    if (
      typeof hex !== 'string' ||
      Token.isUnresolved(hex) ||
      (source.kind === 'pinned' && Token.isUnresolved(source.hex))
    ) {
      throw new Error('keepDeployed compares two digests at synth. Give both as plain text, not as tokens.');
    }
    const byLength = hex.trim().length >= HEX_LENGTHS.sha512 ? 'sha512' : 'sha256';
    return new Checksum(source, parseDigest(source.kind === 'pinned' ? source.algorithm : byLength, hex));
  }
}

function checkLockedOptions(options: LockedChecksumOptions): void {
  const refusal = (problem: string) => new Error(`Checksum.locked ${problem}`);
  if (typeof options !== 'object') throw refusal('takes options, such as { sumsUrl }.');
  for (const [name, value] of Object.entries(options)) {
    if (!['sumsUrl', 'fileName', 'signatureUrl', 'publicKey'].includes(name)) {
      throw refusal(`has no option "${name}". It has sumsUrl, fileName, signatureUrl and publicKey.`);
    }
    if (value !== undefined && (typeof value !== 'string' || Token.isUnresolved(value))) {
      throw refusal(`reads ${name} at synth. Give it as plain text, not as a token or a buffer.`);
    }
  }
  const { sumsUrl, fileName, signatureUrl, publicKey } = options;
  if (sumsUrl !== undefined) parseHttpUrl(sumsUrl, 'The sumsUrl of Checksum.locked');
  if (signatureUrl !== undefined) parseHttpUrl(signatureUrl, 'The signatureUrl of Checksum.locked');
  if (fileName !== undefined && !sumsUrl)
    throw refusal('looks fileName up in a checksum file. Give sumsUrl too.');
  if (publicKey === undefined) {
    if (signatureUrl) throw refusal('needs the publicKey with which to verify signatureUrl.');
  } else if (!publicKey.includes('-----BEGIN PGP PUBLIC KEY BLOCK-----')) {
    throw refusal(
      'needs publicKey as the text that `gpg --export --armor` prints, not a path or a fingerprint.',
    );
  } else if (!sumsUrl && !signatureUrl) {
    throw refusal(
      'has a publicKey and nothing to verify with it. Give signatureUrl, or a clear-signed sumsUrl.',
    );
  }
}
