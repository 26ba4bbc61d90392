import { IConstruct } from 'constructs';
import { existingStateOf, stateOf } from '../cdktf/state';
import { didYouMean } from '../common/did-you-mean';
import { Level, RuleFinding } from '../common/finding';
import { RULE_SEVERITIES } from './rule-severities';

export interface Suppression {
  readonly ruleId: string;
  readonly reason: string;
  readonly subject?: string;
}

/** What the user has decided about rules on one construct. It holds for everything below it. */
interface Policy {
  readonly severities: Map<string, Level>;
  readonly suppressions: Suppression[];
}

const POLICY = 'policy';

export function policyOf(construct: IConstruct): Policy {
  return stateOf(construct, POLICY, () => ({ severities: new Map(), suppressions: [] }));
}

export function suppressionsOn(construct: IConstruct): Suppression[] {
  return existingStateOf<Policy>(construct, POLICY)?.suppressions ?? [];
}

/** Users' rules have a prefix, such as `acme/no-latest`, so that no release of ours can take their ids. */
export function isUsersRule(ruleId: string): boolean {
  return /^[\w.-]+\/[\w.-]+$/.test(ruleId);
}

/** Throws for an id that no rule can have, since a misspelt one would silently do nothing. */
export function checkRuleId(ruleId: string): void {
  if (Object.hasOwn(RULE_SEVERITIES, ruleId) || isUsersRule(ruleId)) return;
  const hint = didYouMean(ruleId, Object.keys(RULE_SEVERITIES));
  throw new Error(`There is no rule "${ruleId}".${hint} docs/rules.md lists them all.`);
}

export function suppresses({ ruleId, subject }: Suppression, found: RuleFinding): boolean {
  return ruleId === found.ruleId && (subject === undefined || subject === found.subject);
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
    .find((each) => suppresses(each, found));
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
  return construct.node.scopes.reverse().flatMap((scope) => existingStateOf<Policy>(scope, POLICY) ?? []);
}
