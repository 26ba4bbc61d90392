import { ITerraformIterator, Lazy, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { PlainLocal } from '../../cdktf/blocks';
import { nativeExpression, resolveTokens } from '../../cdktf/hcl-output';
import { forEachExpression } from '../../cdktf/private-fields';
import { errorMessage } from '../../common/errors';
import { referencesInJson } from '../../hcl/walk';
import { misuse } from './misuse';

/** A local value of a construct. */
export interface InstanceLocal {
  /** The expression for one instance, in a block that has the construct's `forEach`. */
  readonly own: string;
  /** The expression for a map of all instances, or the same as `own` without `forEach`. */
  readonly all: string;
}

/** The instances of a construct: one, or one for each key of its `forEach`. */
export class Instances {
  /** What follows the address of a block to select the current instance. */
  readonly selector: string;
  /** The address of a map from each key to what Terraform calls `each`. */
  private readonly eachByKey?: string;

  constructor(
    readonly construct: Construct,
    readonly iterator?: ITerraformIterator,
  ) {
    this.selector = iterator ? '[each.key]' : '';
    if (!iterator) return;
    const collection = this.collectionOf(iterator);
    const { address } = new PlainLocal(construct, 'for-each', () => collection);
    const entries = `\${{ for key, value in ${address} : key => { key = key, value = value } }}`;
    this.eachByKey = new PlainLocal(construct, 'instances', () => entries).address;
  }

  /** Declares a local value, which may use the iterator although Terraform's own locals cannot. */
  local(scope: Construct, id: string, value: unknown): InstanceLocal {
    // A loop variable named `each` gives the iterator's tokens the meaning that they have in a resource.
    const byKey = Lazy.anyValue({
      produce: (context) =>
        `\${{ for instance_key, each in ${this.eachByKey} : instance_key => ${nativeExpression(context.resolve(value))} }}`,
    });
    const { address } = new PlainLocal(scope, id, () => (this.iterator ? byKey : value));
    return { own: address + this.selector, all: address };
  }

  /** Fails the synth if `values` come from an iterator that the construct was not given. */
  refuseStrayIterator(values: unknown[]): void {
    this.construct.node.addValidation({
      validate: () => {
        const strays = this.iterator ? ['count'] : ['count', 'each'];
        const resolved = resolveTokens(this.construct, values);
        if (!strays.some((name) => JSON.stringify(resolved).includes(`${name}.`))) return [];
        const roots = referencesInJson(resolved).map(({ names }) => names[0]!);
        return roots.some((root) => strays.includes(root))
          ? [
              'It uses the value of an iterator or a count that it does not have. Give it that iterator as forEach.',
            ]
          : [];
      },
    });
  }

  /** Throws unless `resource` can select an instance with its own `each.key`. */
  requireSameKeys(resource: TerraformResource): void {
    if (!this.iterator || resource.forEach) return;
    throw misuse(
      this.construct,
      `It has forEach, so ${resource.node.path} needs a forEach with the same keys. For one instance, use fileIdFor(key).`,
    );
  }

  private collectionOf(iterator: ITerraformIterator): unknown {
    try {
      return forEachExpression(iterator);
    } catch (error) {
      throw misuse(this.construct, errorMessage(error));
    }
  }
}
