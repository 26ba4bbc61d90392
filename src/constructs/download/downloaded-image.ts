import { Lazy, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { DownloadedImageProps } from './downloaded-image-props';

/**
 * A file that is downloaded and verified when a resource needs it, and only then.
 *
 * Give `localPath` to any resource in the same stack. Plans need neither the file nor the network, and a
 * new image replaces the resource. Needs Terraform 1.10 or OpenTofu 1.11.
 *
 * @example
 * const image = new DownloadedImage(stack, 'alpine', {
 *   url: 'https://images.example.com/alpine.qcow2.xz',
 *   checksum: Checksum.sha256(publishedDigest),
 * });
 * const localFilePath = image.localPath;
 */
export class DownloadedImage extends Construct {
  /** The path of the file, relative to the stack's folder. */
  readonly localPath: string;

  /**
   * The last segment of `localPath`: the published name, less the suffix of a compression that is undone.
   * It is known at plan, may be used anywhere and causes no download. It is a token if the URL is one.
   */
  readonly fileName: string;

  constructor(scope: Construct, id: string, props: DownloadedImageProps) {
    super(scope, id);
    const { ImageBlocks } = require('./image-blocks') as typeof import('./image-blocks');
    const blocks = new ImageBlocks(this, props);
    this.fileName = blocks.fileName;
    this.localPath = Lazy.stringValue({
      produce: (context) => {
        const [own, other] = [TerraformStack.of(this), TerraformStack.of(context.scope)];
        if (own === other) return blocks.path.fqn;
        throw new Error(
          `The stack "${other.node.path}" uses the localPath of ${this.node.path}, but that file exists only ` +
            `while "${own.node.path}" is applied. Declare a DownloadedImage in "${other.node.path}" too, with ` +
            'alwaysDownload if it goes anywhere but into a resource. The two share one cached download.',
        );
      },
    });
  }
}
