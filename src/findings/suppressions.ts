import { IConstruct } from 'constructs';
import { checkRuleId, policyOf } from './policy';
import { enableFindings } from './synth-checks';
import { SuppressionOptions } from './types';

/**
 * Accepts findings that you have looked at, with the reason on record.
 *
 * @example
 * Suppressions.of(app).add('tfvars-undeclared', 'Another app reads it.', { subject: 'region' });
 */
export class Suppressions {
  /** The suppressions of a construct, a stack or the App. They hold for everything below it. */
  static of(construct: IConstruct): Suppressions {
    return new Suppressions(construct);
  }

  private constructor(private readonly construct: IConstruct) {}

  /**
   * Stops a rule's findings from being shown and from failing the synth. They stay in the data.
   * A suppression that matches nothing is reported.
   */
  add(ruleId: string, reason: string, options: SuppressionOptions = {}): void {
    checkRuleId(ruleId);
    if (!reason?.trim()) throw new Error(`The suppression of "${ruleId}" needs a reason.`);
    enableFindings(this.construct);
    policyOf(this.construct).suppressions.push({ ruleId, reason, subject: options.subject });
  }
}
