import { ITerraformDependable } from 'cdktf';
import { Checksum } from './checksum';

/** Options for a `DownloadedImage`. Strings, numbers, lists and maps may be tokens. */
export interface DownloadedImageProps {
  /** The image's HTTP or HTTPS URL. It may be signed or hold a password: it never reaches the state. */
  readonly url: string;

  /**
   * How the download is verified.
   *
   * A pinned checksum is also the image's identity. Without one, the identity is the URL less its
   * credentials. A new identity replaces the resources that use the image.
   */
  readonly checksum: Checksum;

  /**
   * Mirrors of the same file, tried in order when `url` fails.
   *
   * @default - none
   */
  readonly fallbackUrls?: string[];

  /**
   * The name of the published file, for a URL that does not end in it. It selects the decompression and
   * the line of a checksum file.
   *
   * @default - the last segment of the URL's path
   */
  readonly remoteFileName?: string;

  /**
   * Hand over a `.gz`, `.xz`, `.zst` or `.bz2` file as it is, and do not unpack it.
   *
   * @default false
   */
  readonly keepCompressed?: boolean;

  /**
   * Hand over one file from a zip or a tar archive, compressed or not: the only one that matches this
   * pattern, such as `*.raw`. The checksum is that of the archive. It cannot be a token.
   *
   * @default - an archive is handed over whole
   */
  readonly extract?: string;

  /**
   * Request headers. They are sent only to the origin of `url`, and never reach the state or a log.
   *
   * @default - none
   */
  readonly headers?: Record<string, string>;

  /**
   * The certificates of private authorities to trust as well, as PEM text.
   *
   * @default - Node's authorities and those in `NODE_EXTRA_CA_CERTS`
   */
  readonly caCertificate?: string;

  /**
   * The most ranges to download at once, from 1 to 64.
   *
   * @default 8
   */
  readonly maxConnections?: number;

  /**
   * How often to try again, with growing pauses, after a failure that may pass.
   *
   * @default 5
   */
  readonly retries?: number;

  /**
   * How long a connection may stay silent before it counts as failed.
   *
   * @default 60
   */
  readonly stallTimeoutSeconds?: number;

  /**
   * The folder for cached images, absolute or relative to the working directory. A token is read later, and
   * is then relative to the stack's folder.
   *
   * @default - one cache for each user, in the system's cache folder or under `GROUNDWORK_CACHE_DIR`
   */
  readonly cacheDirectory?: string;

  /**
   * Have the file in place during every plan and apply, so that `localPath` can go anywhere in the stack:
   * into a module, a local, a data source or an output. A machine with an empty cache then downloads the
   * image even when nothing changes, and no resource's lifecycle is touched.
   *
   * @default false
   */
  readonly alwaysDownload?: boolean;

  /**
   * What must exist before the download starts.
   *
   * @default - only what the other options refer to
   */
  readonly dependsOn?: ITerraformDependable[];
}
