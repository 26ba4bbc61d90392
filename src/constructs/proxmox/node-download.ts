import { ITerraformDependable, Token } from 'cdktf';
import { Construct } from 'constructs';
import { PlainBlock, PlainLocal, PlainResource } from '../../cdktf/blocks';
import { asText, literalAroundTokens } from '../../cdktf/escape';
import { LOCAL_PROVIDER, requireProvider } from '../../cdktf/providers';
import { defineRule, finding } from '../../common/finding';
import { withoutCredentials } from '../../download/credentials';
import { ChecksumSource } from '../../download/digest';
import { fileNameOfUrl } from '../../download/file-name';
import { parseHttpUrl } from '../../download/url';
import { reportAtSynth } from '../../findings/synth-checks';
import { sha256 } from '../../proxmox/file-names';
import { ImageStorage } from '../../proxmox/image-storage';
import { UNAVAILABLE_HEX } from '../../proxmox/unavailable-checksum';
import { Checksum } from '../download/checksum';
import { identityLocal } from '../download/image-names';
import { requestOf } from '../download/image-request';
import { runnerCall } from '../download/local-commands';
import { Verification, verificationOf } from '../download/verification';
import { Condition } from './datastore-preconditions';
import { DownloadChecks } from './download-check';

/** Short, because every plan waits for a publisher who does not answer. */
const SUMS_TIMEOUT_SECONDS = 15;

/** The signatures of S3 and its likes cover the HTTP method. */
const SIGNED_FOR_ONE_METHOD = /[?&](x-(amz|goog|oss)-signature|(aws|oss)accesskeyid|googleaccessid)=/i;

const SIGNED_URL = defineRule({
  id: 'image-url-signed-for-get',
  severity: 'error',
  summary:
    'A node is to download a presigned URL. It asks with HEAD first, which the signature does not allow, and ' +
    'the error prints the whole URL.',
});

export interface PublishedImage {
  readonly url: string;
  readonly checksum: Checksum;
  readonly remoteFileName?: string;
  readonly checkDownload?: boolean;
  readonly dependsOn?: ITerraformDependable[];
}

/** The parts of a `proxmox_download_file` that say what the node downloads, and when it does so again. */
export class NodeDownload {
  /** For `hashInName`, unless it depends on a token. */
  readonly contentHash?: string;
  /** Values that change whenever the image does. */
  readonly version: unknown;

  private readonly verification: Verification;
  /** It is replaced when the URL names another file. */
  private readonly trigger: PlainResource;
  private readonly checks?: DownloadChecks;
  private readonly url: string;
  private readonly digest?: { hex: string; algorithm: string };
  private readonly postcondition?: Condition[];

  constructor(scope: Construct, image: PublishedImage, storage: ImageStorage) {
    const { url, checksum, remoteFileName } = image;
    const publishedName = publishedNameOf(scope, image);
    this.verification = verificationOf(scope, { url, checksum, remoteFileName, keepCompressed: true });
    const { source, isLocked, keepsDeployed } = this.verification;
    const anonymousUrl = withoutCredentials(url);
    const pinnedHex = source.kind === 'pinned' && !keepsDeployed ? source.hex : '';
    const essence = `${anonymousUrl} ${pinnedHex}`;
    this.contentHash = Token.isUnresolved(essence) ? undefined : sha256(essence);

    const hasCredentials = anonymousUrl !== url.replaceAll('?', '&');
    const urlText = literalAroundTokens(url);
    this.url = hasCredentials
      ? `\${sensitive(${new PlainLocal(scope, 'url', () => urlText).address})}`
      : urlText;
    if (SIGNED_FOR_ONE_METHOD.test(url)) reportAtSynth(scope, () => [signedUrl()]);

    if (image.checkDownload !== false) {
      const options = { url, remoteFileName: publishedName, keepCompressed: true, retries: 2 };
      const request = { ...requestOf(scope, options, source), ...(isLocked && { isLocked }) };
      this.checks = new DownloadChecks(
        scope,
        { request, isTemplate: storage.content === 'vztmpl' },
        image.dependsOn,
      );
    }

    // It stands in for the provider's own comparison of URLs, by which every new token would be a new image.
    const identity = identityLocal(scope, requestOf(scope, { url }));
    // Without the second, a URL that loses its credentials would leave them in the state, and no longer hidden.
    const triggers = { url: identity.fqn, has_credentials: hasCredentials };
    this.trigger = new PlainResource(scope, 'trigger', 'terraform_data', () => ({
      triggers_replace: triggers,
      ...this.checks?.onCreate(),
    }));
    this.version = [triggers, pinnedHex, storage.decompression ?? ''];

    if (source.kind === 'pinned') this.digest = source;
    if (source.kind === 'sums') {
      const found = lookUpAtPlan(scope, source, publishedName);
      this.digest = { hex: `\${${found}.hex}`, algorithm: `\${${found}.algorithm}` };
      // An image that stays keeps its old checksum, so this stops only a plan that would download.
      this.postcondition = [
        {
          condition: `\${self.checksum != "${UNAVAILABLE_HEX}"}`,
          error_message: `The image must be downloaded, and its checksum cannot be looked up.\n\${${found}.problem}`,
        },
      ];
    }
  }

  /** Keeps a download that would fail from deleting what these resources hold. */
  protect(downloads: PlainResource[]): void {
    this.checks?.protect(downloads);
  }

  arguments(): Record<string, unknown> {
    return { url: this.url, checksum: this.digest?.hex, checksum_algorithm: this.digest?.algorithm };
  }

  lifecycle(): Record<string, unknown> {
    const { source, keepsDeployed } = this.verification;
    // Such a digest verifies a download, and a change to it starts none.
    const onlyVerifies = source.kind === 'sums' || keepsDeployed;
    return {
      ignore_changes: ['url', ...(onlyVerifies ? ['checksum', 'checksum_algorithm'] : [])],
      replace_triggered_by: [`${this.trigger.address}.id`],
      postcondition: this.postcondition,
    };
  }
}

/** The name that tells the image's format. The end of a URL may be known although its start is not. */
export function publishedNameOf(scope: Construct, { url, remoteFileName }: PublishedImage): string {
  if (remoteFileName !== undefined) return remoteFileName;
  if (!Token.isUnresolved(url)) return fileNameOfUrl(parseHttpUrl(url, `The url of ${scope.node.path}`));
  const path = url.replace(/[?#].*/s, '');
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Returns the expression for the `hex` and `algorithm` that the publisher's file has, or for its `problem`. */
function lookUpAtPlan(
  scope: Construct,
  sums: ChecksumSource & { kind: 'sums' },
  publishedName: string,
): string {
  requireProvider(scope, LOCAL_PROVIDER);
  const request = requestOf(scope, {
    url: sums.url,
    remoteFileName: sums.fileName ?? publishedName,
    retries: 1,
    stallTimeoutSeconds: SUMS_TIMEOUT_SECONDS,
  });
  const { address } = new PlainLocal(scope, 'sums-request', () => asText(request));
  const command = new PlainBlock(scope, 'sums', 'data', 'local_command', () => ({
    ...runnerCall(scope, 'proxmox-checksum'),
    stdin: `\${sensitive(jsonencode(${address}))}`,
  }));
  return `jsondecode(${command.address}.stdout)`;
}

function signedUrl() {
  return finding(SIGNED_URL, {
    message:
      'The url is presigned, which holds for one HTTP method. The node asks with HEAD before it downloads, ' +
      'and the error would print the URL with its signature.',
    remedy: 'Give the url and the checksum to a DownloadedImage, and give that as image.',
  });
}
