import { dependable } from 'cdktf';
import { Construct } from 'constructs';
import { DownloadJob, DownloadRequest, JOB_PREFIX, REQUEST_VERSION } from '../../download/request';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { resolveTokens } from '../../cdktf/hcl-output';
import { StackFiles } from '../../cdktf/stack-files';
import { DownloadedImageProps } from './downloaded-image-props';
import { identityLocal, localFileName } from './image-names';
import { asText, requestOf } from './image-request';
import { IMAGES_FOLDER, WiredImage } from './image-uses';
import { runnerCall, UNKNOWN_UNTIL_APPLY } from './local-commands';
import { StackImages } from './stack-images';
import { verificationOf } from './verification';

/** Empty, but unknown while Terraform validates, which it does before any download. */
const UNKNOWN_UNTIL_PLAN = '${substr(plantimestamp(), 0, 0)}';

/**
 * The Terraform blocks of one image.
 *
 * The download is an ephemeral resource: it runs before whatever depends on it, whatever the reason for
 * that change, and stores nothing. As it would also run for consumers that do not change, the data source
 * `idle` leaves it a note. Terraform reads `idle` during a plan only when no consumer has a pending change.
 */
export class ImageBlocks implements WiredImage {
  readonly fileName: string;
  readonly identity: PlainLocal;
  readonly path: PlainLocal;
  readonly fetch: PlainBlock;
  readonly consumers = new Set<string>();

  constructor(
    readonly construct: Construct,
    props: DownloadedImageProps,
  ) {
    const { source, keepsDeployed } = verificationOf(construct, props);
    const request = requestOf(construct, props, source);
    const images = StackImages.of(construct);
    const requestLocal = new PlainLocal(construct, 'request', () => asText(request));
    stageJob(construct, request, requestLocal);
    this.identity = identityLocal(
      construct,
      keepsDeployed ? { ...request, checksum: { kind: 'none' } } : request,
    );
    this.fileName = localFileName(construct, request);

    const folder = `${IMAGES_FOLDER}/${this.identity.friendlyUniqueId}`;
    const file = `${folder}/${this.identity.fqn}/${this.fileName}`;
    const fetchWith = (...args: string[]) =>
      new PlainBlock(construct, 'fetch', 'ephemeral', 'local_command', () => ({
        ...runnerCall(construct, 'image-fetch', ...args),
        // A failure prints the arguments, but not this.
        stdin: `\${jsonencode(${requestLocal.address})}`,
        depends_on: props.dependsOn?.map(dependable),
      }));

    if (props.alwaysDownload) {
      this.fetch = fetchWith(file);
      const afterFetch = `\${["", ephemeralasnull(${this.fetch.address}.stdout)][0]}`;
      this.path = new PlainLocal(construct, 'path', () => UNKNOWN_UNTIL_PLAN + afterFetch + file);
      return;
    }
    const note = [`${folder}.idle`, `\${${images.nonce().address}.stdout}`];
    this.path = new PlainLocal(construct, 'path', () => UNKNOWN_UNTIL_APPLY + file);
    this.fetch = fetchWith(this.path.fqn, ...note);
    new PlainBlock(construct, 'idle', 'data', 'local_command', () => ({
      ...runnerCall(construct, 'image-idle', ...note),
      depends_on: [...this.consumers],
    }));
    images.add(this);
  }
}

function stageJob(image: Construct, request: DownloadRequest, local: PlainLocal): void {
  StackFiles.of(image).addJson(`${JOB_PREFIX}${local.friendlyUniqueId}.json`, (): DownloadJob => {
    const hasTokens = JSON.stringify(resolveTokens(image, request)) !== JSON.stringify(request);
    return {
      version: REQUEST_VERSION,
      constructPath: image.node.path,
      request: hasTokens ? undefined : request,
      expression: local.address,
    };
  });
}
