import { Token } from 'cdktf';
import { Construct } from 'constructs';
import { errorMessage } from '../../common/errors';
import { withoutCredentials } from '../../download/credentials';
import { ChecksumSource } from '../../download/digest';
import { fileNameOfUrl } from '../../download/file-name';
import { parseHttpUrl } from '../../download/url';
import { sha256 } from '../../proxmox/file-names';
import { placeImage, Placement } from '../../proxmox/image-placement';
import { UNAVAILABLE_HEX } from '../../proxmox/unavailable-checksum';
import { PlainBlock, PlainLocal, PlainResource } from '../../cdktf/blocks';
import { literalAroundTokens, TOKEN } from '../../cdktf/escape';
import { LOCAL_PROVIDER, requireProvider } from '../../cdktf/providers';
import { DownloadedImage } from '../download/downloaded-image';
import { identityLocal } from '../download/image-names';
import { asText, requestOf } from '../download/image-request';
import { runnerCall } from '../download/local-commands';
import { verificationOf } from '../download/verification';
import { chooseFileName, misuse, placeOnNodes } from './place-on-nodes';
import type { ProxmoxImageProps } from './proxmox-image';

const DEFAULT_TIMEOUT_SECONDS = 1800;
/** Short, because every plan waits for a publisher who does not answer. */
const SUMS_TIMEOUT_SECONDS = 15;

/** Builds what is inside a `ProxmoxImage`. */
export function transferImage(scope: Construct, props: ProxmoxImageProps) {
  const { url, checksum, image } = props;
  if (image && !url && !checksum) return upload(scope, props, image);
  if (url && checksum?._source && !image)
    return download(
      scope,
      props,
      url,
      verificationOf(scope, { url, checksum, remoteFileName: props.remoteFileName }).source,
    );
  throw misuse(scope, 'Give either url and checksum, which may be Checksum.none(), or image.');
}

function download(scope: Construct, props: ProxmoxImageProps, url: string, checksum: ChecksumSource) {
  const parsed = Token.isUnresolved(url) ? undefined : parseHttpUrl(url, `The url of ${scope.node.path}`);
  // The end of a URL may be known although its start is not.
  const remoteName =
    props.remoteFileName ??
    (parsed
      ? fileNameOfUrl(parsed)
      : url
          .replace(/[?#].*/s, '')
          .split('/')
          .at(-1)!);
  const placement = placementOf(scope, remoteName, props);
  const identity = withoutCredentials(url);
  const version = `${identity} ${checksum.kind === 'pinned' ? checksum.hex : ''}`;
  const contentHash = Token.isUnresolved(version) ? undefined : sha256(version);
  const fileName = chooseFileName(scope, props, { ...placement, contentHash });

  const hasCredentials = identity !== url.replaceAll('?', '&');
  const urlText = literalAroundTokens(url);
  const guardedUrl = hasCredentials
    ? `\${sensitive(${new PlainLocal(scope, 'url', () => urlText).address})}`
    : urlText;
  const { lifecycle, ...verification } = verify(scope, checksum, remoteName);
  const trigger = urlTrigger(scope, url, hasCredentials);
  const placed = placeOnNodes(scope, props, {
    resourceType: 'proxmox_download_file',
    content: placement.content,
    body: () => ({
      url: guardedUrl,
      file_name: literalAroundTokens(fileName),
      decompression_algorithm: placement.decompression,
      // The provider would compare the stored size with the URL's, and replace an unpacked image on every plan.
      overwrite: false,
      overwrite_unmanaged: props.overwrite ?? false,
      upload_timeout: props.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
      ...verification,
      lifecycle: {
        ...lifecycle,
        ignore_changes: ['url', ...(lifecycle?.ignore_changes ?? [])],
        replace_triggered_by: [`${trigger.address}.id`],
      },
    }),
  });
  return { ...placed, fileName, placement };
}

/** Stands in for the provider's own comparison of URLs, by which every new signature would be a new image. */
function urlTrigger(scope: Construct, url: string, hasCredentials: boolean): PlainResource {
  const identity = identityLocal(scope, requestOf(scope, { url }));
  return new PlainResource(scope, 'trigger', 'terraform_data', () => ({
    // Without the second, a URL that loses its credentials would leave them in the state, and no longer hidden.
    triggers_replace: { url: identity.fqn, has_credentials: hasCredentials },
  }));
}

function verify(scope: Construct, source: ChecksumSource, remoteName: string) {
  if (source.kind === 'none') return {};
  if (source.kind === 'pinned') return { checksum: source.hex, checksum_algorithm: source.algorithm };

  requireProvider(scope, LOCAL_PROVIDER);
  const remoteFileName = source.fileName ?? remoteName;
  const request = requestOf(scope, {
    url: source.url,
    remoteFileName,
    retries: 1,
    stallTimeoutSeconds: SUMS_TIMEOUT_SECONDS,
  });
  const { address } = new PlainLocal(scope, 'sums-request', () => asText(request));
  const sums = new PlainBlock(scope, 'sums', 'data', 'local_command', () => ({
    ...runnerCall(scope, 'proxmox-checksum'),
    stdin: `\${sensitive(jsonencode(${address}))}`,
  }));
  const found = `jsondecode(${sums.address}.stdout)`;
  return {
    checksum: `\${${found}.hex}`,
    checksum_algorithm: `\${${found}.algorithm}`,
    lifecycle: {
      // The sums verify a download. A publisher's new release under the same URL does not start one.
      ignore_changes: ['checksum', 'checksum_algorithm'],
      // An image that stays keeps its old checksum, so this stops only a plan that would download.
      postcondition: [
        {
          condition: `\${self.checksum != "${UNAVAILABLE_HEX}"}`,
          error_message: `The image must be downloaded, and its checksum cannot be looked up.\n\${${found}.problem}`,
        },
      ],
    },
  };
}

function upload(scope: Construct, props: ProxmoxImageProps, image: DownloadedImage) {
  if (props.remoteFileName) throw misuse(scope, 'Set remoteFileName on the DownloadedImage instead.');
  const placement = placementOf(scope, image.fileName, props);
  if (placement.decompression) {
    throw misuse(scope, 'Proxmox cannot unpack an upload. Remove keepCompressed from the DownloadedImage.');
  }
  const fileName = chooseFileName(scope, props, placement);
  const placed = placeOnNodes(scope, props, {
    resourceType: 'proxmox_virtual_environment_file',
    content: placement.content,
    sourceBlock: 'source_file',
    body: () => ({
      source_file: { path: image.localPath, file_name: literalAroundTokens(fileName) },
      overwrite: props.overwrite ?? false,
      timeout_upload: props.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
    }),
  });
  return { ...placed, fileName, placement };
}

function placementOf(scope: Construct, name: string, { useImport = true }: ProxmoxImageProps): Placement {
  try {
    return placeImage(name.replace(TOKEN, ''), useImport);
  } catch (error) {
    throw misuse(scope, errorMessage(error));
  }
}
