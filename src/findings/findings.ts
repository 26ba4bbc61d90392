import { IConstruct } from 'constructs';
import { checkRuleId, isUsersRule, policyOf } from './policy';
import { RULE_SEVERITIES } from './rule-severities';
import { findingsUnder, reportFinding, synthQuietly } from './synth-checks';
import { Finding, FindingOptions, Severity } from './types';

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

  /**
   * For unit tests: synthesizes the App and returns `all`, without printing findings or failing on them.
   * Create the App with `Testing.app()`, so that it writes to a temporary folder.
   */
  collect(): Finding[] {
    synthQuietly(this.construct);
    return this.all;
  }

  /**
   * Reports a finding of your own on this construct. It is shown, suppressed and exported like the library's.
   *
   * @param ruleId A prefix of yours, a slash and a name, such as `acme/no-latest`.
   */
  report(ruleId: string, options: FindingOptions): void {
    const { message, remedy, severity = Severity.ERROR, file, line, subject } = options ?? {};
    if (!isUsersRule(ruleId)) {
      throw new Error(`A rule id of your own needs a prefix, as in "acme/no-latest". "${ruleId}" has none.`);
    }
    if (!message?.trim() || !remedy?.trim()) {
      throw new Error(`A finding of "${ruleId}" needs a message and a remedy.`);
    }
    if (!Object.values(Severity).includes(severity)) {
      throw new Error(`The severity of "${ruleId}" must be one of Severity's, not ${severity}.`);
    }
    const location = file === undefined ? undefined : { file, line };
    reportFinding(this.construct, { ruleId, severity, message, remedy, location, subject });
  }

  /** Gives a rule another severity here. The override nearest to a finding's construct wins. */
  overrideSeverity(ruleId: string, severity: Severity): void {
    checkRuleId(ruleId);
    if (RULE_SEVERITIES[ruleId] === 'unknown') {
      throw new Error(`"${ruleId}" says what cannot be known at synth, so it has no severity to override.`);
    }
    if (![Severity.ERROR, Severity.WARNING, Severity.INFO].includes(severity)) {
      throw new Error(`The severity of "${ruleId}" must be ERROR, WARNING or INFO, not ${severity}.`);
    }
    policyOf(this.construct).severities.set(ruleId, severity);
  }
}
