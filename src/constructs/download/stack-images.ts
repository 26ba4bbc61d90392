import { Aspects, TerraformElement, TerraformResource, TerraformStack } from 'cdktf';
import { Construct, IConstruct } from 'constructs';
import { PlainBlock } from '../../cdktf/blocks';
import { resolveTokens } from '../../cdktf/hcl-output';
import { Consumer } from './consumer';
import { imagesIn, WiredImage } from './image-uses';
import { requireEphemeralCommands, runnerCall } from './local-commands';

const ID = 'groundwork-images';

/** What the images of one stack share. It finds the resources that use them. */
export class StackImages extends Construct {
  static of(scope: Construct): StackImages {
    const stack = TerraformStack.of(scope);
    return (stack.node.tryFindChild(ID) as StackImages | undefined) ?? new StackImages(stack);
  }

  private readonly images: WiredImage[] = [];
  private readonly consumers = new Map<TerraformResource, Consumer>();

  private constructor(private readonly stack: TerraformStack) {
    super(stack, ID);
    requireEphemeralCommands(this);
    // The aspect runs even where validation is skipped. The validation sees what other aspects have added.
    Aspects.of(stack).add({ visit: (node) => void (node === stack && this.wire()) });
    this.node.addValidation({ validate: () => this.wire() });
  }

  add(image: WiredImage): void {
    this.images.push(image);
  }

  /** Prints a new random value in every plan. */
  nonce(): PlainBlock {
    return (
      (this.node.tryFindChild('nonce') as PlainBlock | undefined) ??
      new PlainBlock(this, 'nonce', 'data', 'local_command', () => runnerCall(this, 'image-nonce'))
    );
  }

  /** Wires every use that can be wired, and returns a message for each of the others. */
  private wire(): string[] {
    if (this.images.length === 0) return [];
    const own = new Set<IConstruct>(this.images.map(({ fetch }) => fetch));
    const elements = this.stack.node.findAll().filter(TerraformElement.isTerraformElement);
    const { rawOverrides } = this.stack as unknown as { rawOverrides: unknown };
    return [
      ...elements.filter((element) => !own.has(element)).flatMap((element) => this.wireElement(element)),
      ...this.refuse(resolveTokens(this.stack, rawOverrides), 'an override of the stack'),
    ];
  }

  private wireElement(element: TerraformElement): string[] {
    const fragment = resolveTokens(this.stack, element.toTerraform());
    if (imagesIn(fragment, this.images).length === 0) return [];
    if (!TerraformResource.isTerraformResource(element)) {
      return this.refuse(fragment, `the ${Object.keys(fragment)[0]} block ${element.node.path}`);
    }
    const consumer = this.consumers.get(element) ?? new Consumer(element, this);
    this.consumers.set(element, consumer);
    const unwired = consumer.wire(this.images);
    return unwired.flatMap(([key, value]) => this.refuse(value, `"${key}" of ${element.node.path}`));
  }

  private refuse(value: unknown, place: string): string[] {
    return imagesIn(value, this.images).map(
      ({ construct }) =>
        `The localPath of ${construct.node.path} is used in ${place}, where it cannot be known when the file ` +
        "is needed. Give it straight to a resource's argument, or set alwaysDownload on the image.",
    );
  }
}
