import { App, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import { carryNode } from './carried-node';

/**
 * The script that syncs and downloads while Terraform runs. It lies in the stack's folder and needs Node.
 *
 * @example
 * Runner.of(app).carryNode('vendor/node-linux-x64/bin/node');
 */
export class Runner {
  /** The runner of one stack or, given the App, of all its stacks, including those created later. */
  static of(construct: IConstruct): Runner {
    return new Runner(App.isApp(construct) ? construct : TerraformStack.of(construct));
  }

  private constructor(private readonly owner: IConstruct) {}

  /**
   * Copies a Node binary into the stack's folder and starts the runner with it, for machines that have no
   * Node, such as HCP Terraform's workers. This plans no change. A stack's binary wins over the App's.
   *
   * @param binary The `node` executable of an official build for the platform on which Terraform runs,
   * absolute or relative to the working directory. For HCP Terraform that is `bin/node` of `linux-x64`.
   */
  carryNode(binary: string): void {
    carryNode(this.owner, binary);
  }
}
