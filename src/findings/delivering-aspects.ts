/** For aspects that write into a stack's folder, where only one of a kind can have its way. */
import { TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import { stateOf } from '../cdktf/state';

type Kind = 'TfvarsAspect' | 'PlatformsAspect';

export interface DeliveringAspect {
  readonly scope: IConstruct;
  readonly covers: (stack: TerraformStack) => boolean;
}

/** The aspects of one kind in the app of `construct`. */
export function aspectsOf<Own extends DeliveringAspect>(kind: Kind, construct: IConstruct): Own[] {
  return stateOf<Own[]>(construct.node.root, kind, () => []);
}

export function addAspect<Own extends DeliveringAspect>(kind: Kind, aspect: Own): void {
  const { scope } = aspect;
  const place = scope.node.path || 'the App';
  if (!TerraformStack.isStack(scope) && scope.node.scopes.some(TerraformStack.isStack)) {
    throw new Error(`${kind} serves whole stacks, so give it the App or a stack, not ${place}.`);
  }
  const aspects = aspectsOf(kind, scope);
  if (aspects.some((other) => other.scope === scope)) {
    throw new Error(`There is already a ${kind} on ${place}. Give that one all the options.`);
  }
  aspects.push(aspect);
}

export function nearestAspect<Own extends DeliveringAspect>(
  kind: Kind,
  stack: TerraformStack,
): Own | undefined {
  const nearness = ({ scope }: DeliveringAspect) => stack.node.scopes.indexOf(scope);
  return aspectsOf<Own>(kind, stack)
    .filter(({ covers }) => covers(stack))
    .sort((a, b) => nearness(b) - nearness(a))[0];
}
