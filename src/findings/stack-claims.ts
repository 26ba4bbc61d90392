/** For aspects that write into a stack's folder, where only one of a kind can have its way. */
import { TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';

type Kind = 'TfvarsAspect' | 'PlatformsAspect';

export interface Claim {
  readonly scope: IConstruct;
  readonly covers: (stack: TerraformStack) => boolean;
}

const claimsByApp = new WeakMap<IConstruct, Record<Kind, Claim[]>>();

/** The claims of one kind in the app of `construct`. */
export function claimsOf<Own extends Claim>(kind: Kind, { node: { root } }: IConstruct): Own[] {
  if (!claimsByApp.has(root)) claimsByApp.set(root, { TfvarsAspect: [], PlatformsAspect: [] });
  return claimsByApp.get(root)![kind] as Own[];
}

export function addClaim<Own extends Claim>(kind: Kind, claim: Own): void {
  const { scope } = claim;
  const place = scope.node.path || 'the App';
  if (!TerraformStack.isStack(scope) && scope.node.scopes.some(TerraformStack.isStack)) {
    throw new Error(`${kind} serves whole stacks, so give it the App or a stack, not ${place}.`);
  }
  const claims = claimsOf(kind, scope);
  if (claims.some((other) => other.scope === scope)) {
    throw new Error(`There is already a ${kind} on ${place}. Give that one all the options.`);
  }
  claims.push(claim);
}

export function nearestClaim<Own extends Claim>(kind: Kind, stack: TerraformStack): Own | undefined {
  const nearness = ({ scope }: Claim) => stack.node.scopes.indexOf(scope);
  return claimsOf<Own>(kind, stack)
    .filter(({ covers }) => covers(stack))
    .sort((a, b) => nearness(b) - nearness(a))[0];
}
