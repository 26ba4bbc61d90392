import { IConstruct } from 'constructs';
import { didYouMean } from '../common/did-you-mean';
import { Level, RuleFinding } from '../common/finding';
import { RULE_SEVERITIES } from './rule-severities';

/** What the user has decided about rules on one construct. It holds for everything below it. */
interface Policy {
  readonly severities: Map<string, Level>;
  readonly suppressions: Array<{ ruleId: string; reason: string; subject?: string }>;
}

const policies = new WeakMap<IConstruct, Policy>();

export function policyOf(construct: IConstruct): Policy {
  const policy = policies.get(construct) ?? { severities: new Map(), suppressions: [] };
  policies.set(construct, policy);
  return policy;
}

/** Throws for an id that no rule has, since a misspelt one would silently do nothing. */
export function defaultSeverity(ruleId: string): Level {
  if (Object.hasOwn(RULE_SEVERITIES, ruleId)) return RULE_SEVERITIES[ruleId]!;
  const hint = didYouMean(ruleId, Object.keys(RULE_SEVERITIES));
  throw new Error(`There is no rule "${ruleId}".${hint} docs/rules.md lists them all.`);
}

/** Applies the nearest override and the nearest suppression at or above `construct`. */
export function applyPolicy(
  construct: IConstruct,
  found: RuleFinding,
): RuleFinding & { suppressionReason?: string } {
  const nearestFirst = policiesOver(construct);
  const override = nearestFirst.map(({ severities }) => severities.get(found.ruleId)).find(Boolean);
  const suppression = nearestFirst
    .flatMap(({ suppressions }) => suppressions)
    .find(({ ruleId, subject }) => ruleId === found.ruleId && [undefined, found.subject].includes(subject));
  return {
    ...found,
    severity: found.severity === 'unknown' ? 'unknown' : (override ?? found.severity),
    suppressionReason: suppression?.reason,
  };
}

/** What does not fail a synth at `construct` by the user's choice, for a command that repeats its checks. */
export function acceptedAt(construct: IConstruct): Array<{ ruleId: string; subject?: string }> {
  const farthestFirst = policiesOver(construct).reverse();
  const overrides = new Map(farthestFirst.flatMap(({ severities }) => [...severities]));
  return [
    ...[...overrides].flatMap(([ruleId, severity]) => (severity === 'error' ? [] : { ruleId })),
    ...farthestFirst.flatMap(({ suppressions }) => suppressions),
  ].map(({ ruleId, subject }: { ruleId: string; subject?: string }) => ({ ruleId, subject }));
}

/** Nearest first. */
function policiesOver(construct: IConstruct): Policy[] {
  return construct.node.scopes.reverse().flatMap((scope) => policies.get(scope) ?? []);
}
