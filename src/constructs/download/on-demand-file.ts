import { dependable, ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { IMAGES_FOLDER, WiredImage } from './image-uses';
import { runnerCall, UNKNOWN_UNTIL_APPLY } from './local-commands';
import { StackImages } from './stack-images';

export interface OnDemandFileOptions {
  /** The runner's action that writes the file. Define it with `producesFile`. */
  readonly action: string;
  /** What the action gets, as JSON on its standard input. It reaches neither the state nor a log. */
  readonly input: PlainLocal;
  /** 32 hexadecimal digits, not sensitive. A new value replaces the resources that use the file. */
  readonly identity: PlainLocal;
  readonly fileName: string;
  readonly dependsOn?: ITerraformDependable[];
}

/** A local file that the runner writes when a resource needs it. Give `path.fqn` to any resource. */
export class OnDemandFile implements WiredImage {
  readonly identity: PlainLocal;
  readonly path: PlainLocal;
  readonly fetch: PlainBlock;
  readonly consumers = new Set<string>();

  constructor(
    readonly construct: Construct,
    { action, input, identity, fileName, dependsOn }: OnDemandFileOptions,
  ) {
    const images = StackImages.of(construct);
    const folder = `${IMAGES_FOLDER}/${identity.friendlyUniqueId}`;
    const note = [`${folder}.idle`, `\${${images.nonce().address}.stdout}`];
    this.identity = identity;
    this.path = new PlainLocal(
      construct,
      'path',
      () => `${UNKNOWN_UNTIL_APPLY}${folder}/${identity.fqn}/${fileName}`,
    );
    this.fetch = new PlainBlock(construct, 'fetch', 'ephemeral', 'local_command', () => ({
      ...runnerCall(construct, action, this.path.fqn, ...note),
      stdin: `\${jsonencode(${input.address})}`,
      depends_on: dependsOn?.map(dependable),
    }));
    new PlainBlock(construct, 'idle', 'data', 'local_command', () => ({
      ...runnerCall(construct, 'image-idle', ...note),
      depends_on: [...this.consumers],
    }));
    images.add(this);
  }
}
