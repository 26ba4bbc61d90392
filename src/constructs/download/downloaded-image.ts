import { ITerraformDependable, Lazy, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { asText } from '../../cdktf/escape';
import { checkedScope } from '../../cdktf/scope';
import { StackFiles } from '../../cdktf/stack-files';
import { DownloadJob, DownloadRequest, JOB_PREFIX, REQUEST_VERSION } from '../../download/request';
import { DownloadedImageProps } from './downloaded-image-props';
import { EverPresentFile } from './ever-present-file';
import { digestOfLocalFile, identityLocal, namesOf } from './image-names';
import { checkOptions, holdsTokens, requestOf } from './image-request';
import { OnDemandFile, OnDemandFileOptions } from './on-demand-file';
import { verificationOf } from './verification';

/**
 * A file that is downloaded and verified when a resource needs it, and only then.
 *
 * Give `localPath` to any resource in the same stack. A new image replaces the resource, once the plan has
 * seen that it can be downloaded. Other plans need neither the file nor the network. Needs Terraform 1.10 or
 * OpenTofu 1.11.
 *
 * @example
 * const image = new DownloadedImage(stack, 'alpine', {
 *   url: 'https://images.example.com/alpine.qcow2.xz',
 *   checksum: Checksum.sha256(publishedDigest),
 * });
 * const localFilePath = image.localPath;
 */
export class DownloadedImage extends Construct implements ITerraformDependable {
  /** The path of the file, relative to the stack's folder. */
  readonly localPath: string;

  /**
   * The last segment of `localPath`: the published name, less the suffix of a compression that is undone.
   * It is known at plan, may be used anywhere and causes no download. It is a token if the URL is one.
   */
  readonly fileName: string;

  /**
   * A token for the hash that tells this image from others. It is known at plan, and not sensitive.
   *
   * @internal
   */
  readonly _identity: string;

  private readonly fetch: PlainBlock;

  constructor(scope: Construct, id: string, props: DownloadedImageProps) {
    super(checkedScope(scope, 'DownloadedImage'), id);
    checkOptions(this, props);
    const { source, isLocked, keepsDeployed } = verificationOf(this, props);
    const request = { ...requestOf(this, props, source), ...(isLocked && { isLocked }) };
    const input = new PlainLocal(this, 'request', () => asText(request));
    const jobFile = this.stageJob(request, input);

    const identified: DownloadRequest = keepsDeployed ? { ...request, checksum: { kind: 'none' } } : request;
    const options: OnDemandFileOptions = {
      action: 'image-fetch',
      input,
      identity: identityLocal(this, identified),
      ...namesOf(this, request),
      digest: digestOfLocalFile(this, request),
      dependsOn: props.dependsOn,
    };
    const file = props.alwaysDownload
      ? new EverPresentFile(this, options, jobFile)
      : new OnDemandFile(this, options);

    this.fileName = options.fileName;
    this.localPath = this.inOwnStackOnly(file.path.fqn);
    this._identity = options.identity.fqn;
    this.fetch = file.fetch;
    this.node.defaultChild = file.fetch;
  }

  /** Lets the image be listed in `dependsOn`. A resource that lists it is changed after the file is in place. */
  get fqn(): string {
    return this.fetch.fqn;
  }

  /** Overrides a part of the `local_command` blocks that download the image. */
  addOverride(path: string, value: unknown): void {
    this.fetch.addOverride(path, value);
  }

  /** Leaves the request for `groundwork fetch`. Returns its file, if that holds all of it. */
  private stageJob(request: DownloadRequest, input: PlainLocal): string | undefined {
    const isComplete = !holdsTokens(request);
    const job: DownloadJob = {
      version: REQUEST_VERSION,
      constructPath: this.node.path,
      request: isComplete ? request : undefined,
      expression: input.address,
    };
    const file = StackFiles.of(this).addJson(`${JOB_PREFIX}${input.friendlyUniqueId}.json`, () => job);
    return isComplete ? file : undefined;
  }

  private inOwnStackOnly(path: string): string {
    return Lazy.stringValue({
      produce: (context) => {
        const own = TerraformStack.of(this);
        const other = TerraformStack.of(context.scope);
        if (own === other) return path;
        throw new Error(
          `The stack "${other.node.path}" uses the localPath of ${this.node.path}, but that file exists only ` +
            `while "${own.node.path}" is applied. Declare a DownloadedImage in "${other.node.path}" too, with ` +
            'alwaysDownload if it goes anywhere but into a resource. The two share one cached download.',
        );
      },
    });
  }
}
