import { Aspects, TerraformElement, TerraformResource, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { PlainMoves } from '../../cdktf/blocks';
import { resolveTokens } from '../../cdktf/hcl-output';
import { overridesOf } from '../../cdktf/private-fields';
import { Consumer } from './consumer';
import { filesIn, WiredFile } from './file-uses';
import { Fragment, StackGraph } from './stack-graph';

const ID = 'groundwork-images';

/** Finds the resources that use the on-demand files of one stack, and wires them. */
export class StackWiring extends Construct {
  static of(scope: Construct): StackWiring {
    const stack = TerraformStack.of(scope);
    return (stack.node.tryFindChild(ID) as StackWiring | undefined) ?? new StackWiring(stack);
  }

  private readonly files: WiredFile[] = [];
  private readonly consumers = new Map<TerraformResource, Consumer>();
  private graph = new StackGraph([]);

  private constructor(private readonly stack: TerraformStack) {
    super(stack, ID);
    new PlainMoves(this, 'moves', () =>
      [...this.consumers.values()].flatMap((consumer) => this.movesOfHelpers(consumer)),
    );
    // The aspect runs even where validation is skipped. The validation sees what other aspects have added.
    Aspects.of(stack).add({ visit: (node) => void (node === stack && this.wire()) });
    this.node.addValidation({ validate: () => this.wire() });
  }

  add(file: WiredFile): void {
    this.files.push(file);
  }

  consumersOf(file: WiredFile): Consumer[] {
    return [...this.consumers.values()].filter(({ files }) => files.includes(file));
  }

  /** The addresses of the resources and modules that have the file's construct in their `dependsOn`. */
  dependantsOf(file: WiredFile): string[] {
    return this.graph.dependantsOf(file.fetch.address);
  }

  /** Wires every use that can be wired, and returns a message for each of the others. */
  private wire(): string[] {
    const overrides: Fragment = resolveTokens(this.stack, overridesOf(this.stack));
    const problems = this.refuse(filesIn(overrides, this.files), 'an override of the stack');
    const fragments = [overrides];
    const elements = this.stack.node.findAll().filter(TerraformElement.isTerraformElement);
    for (const element of elements.filter(({ node }) => node.scope !== this)) {
      const consumer = this.consumers.get(element as TerraformResource);
      consumer?.unwire();
      const fragment: Fragment = resolveTokens(this.stack, element.toTerraform());
      fragments.push(fragment);
      problems.push(...this.wireElement(element, fragment));
    }
    this.graph = new StackGraph(fragments);
    for (const consumer of this.consumers.values()) consumer.adaptTo(this.graph);
    return problems;
  }

  private wireElement(element: TerraformElement, fragment: Fragment): string[] {
    const used = filesIn(fragment, this.files);
    if (used.length === 0) return [];
    if (!TerraformResource.isTerraformResource(element)) {
      return this.refuse(used, `the ${Object.keys(fragment)[0]} block ${element.node.path}`);
    }
    const consumer = this.consumers.get(element) ?? new Consumer(element, this);
    this.consumers.set(element, consumer);
    return consumer
      .wire(this.files)
      .flatMap(({ key, files }) => this.refuse(files, `"${key}" of ${element.node.path}`));
  }

  private refuse(files: WiredFile[], place: string): string[] {
    return files.map(
      ({ construct }) =>
        `The localPath of ${construct.node.path} is used in ${place}, where it cannot be known when the file ` +
        "is needed. Give it straight to a resource's argument, or set alwaysDownload on the image.",
    );
  }

  /** A pin that stayed behind would be created anew, and only a pin that changes replaces its resource. */
  private movesOfHelpers(consumer: Consumer): Array<{ from: string; to: string }> {
    return this.graph.movesTo(consumer.address).flatMap(({ from, to }) => {
      const targets = consumer.helpersAt(to.resource);
      return consumer
        .helpersAt(from.resource)
        .map((helper, index) => ({ from: helper + from.key, to: targets[index] + to.key }));
    });
  }
}
