import { IConstruct } from 'constructs';
import { defaultSeverity, policyOf } from './policy';
import { findingsUnder } from './synth-checks';
import { Finding, Severity } from './types';

/**
 * The findings of a construct, a stack or the App, and of everything below it.
 *
 * @example
 * Findings.of(app).overrideSeverity('tfvars-undeclared', Severity.ERROR);
 * app.synth();
 * const findings = Findings.of(stack).all;
 */
export class Findings {
  /** The findings at and below `construct`. */
  static of(construct: IConstruct): Findings {
    return new Findings(construct);
  }

  private constructor(private readonly construct: IConstruct) {}

  /** What the last `app.synth()` found, even if it failed, suppressed findings included. */
  get all(): Finding[] {
    return findingsUnder(this.construct);
  }

  /** Gives a rule another severity here. The override nearest to a finding's construct wins. */
  overrideSeverity(ruleId: string, severity: Severity): void {
    if (defaultSeverity(ruleId) === 'unknown') {
      throw new Error(`"${ruleId}" says what cannot be known at synth, so it has no severity to override.`);
    }
    if (![Severity.ERROR, Severity.WARNING, Severity.INFO].includes(severity)) {
      throw new Error(`The severity of "${ruleId}" must be ERROR, WARNING or INFO, not ${severity}.`);
    }
    policyOf(this.construct).severities.set(ruleId, severity);
  }
}
