import { Token } from 'cdktf';
import { Algorithm, ChecksumSource, parseDigest } from '../../download/digest';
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

  /** No verification, for publishers that offer no checksum. */
  static none(): Checksum {
    return new Checksum({ kind: 'none' });
  }

  private static pinned(algorithm: Algorithm, hex: string): Checksum {
    const digest = Token.isUnresolved(hex) ? { algorithm, hex } : parseDigest(algorithm, hex);
    return new Checksum({ kind: 'pinned', ...digest });
  }

  /**
   * Its strings may hold tokens, which nothing has checked yet.
   *
   * @internal
   */
  readonly _source: ChecksumSource;

  private constructor(source: ChecksumSource) {
    this._source = source;
  }
}
