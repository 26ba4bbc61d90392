/**
 * Rules and findings as plain data. Define a rule at the top level of the file that checks it:
 *
 *     const UNDECLARED = defineRule({
 *       id: 'tfvars-undeclared',
 *       severity: 'warning',
 *       summary: 'A file sets a key that no stack declares.',
 *     });
 *
 *     finding(UNDECLARED, { location: { file, line }, subject: key, message, remedy });
 *
 * After adding or rewording one, run `node scripts/rules.mjs` and commit what it writes. That lists the
 * rule in docs/rules.md and makes its id known to suppressions and severity overrides.
 *
 * Findings reach the user through `CheckingAspect` or `reportAtSynth` in src/findings.
 */
import * as path from 'node:path';

/** `unknown` is the outcome "cannot be known at synth": never a pass and never an error. */
export type Level = 'error' | 'warning' | 'info' | 'unknown';

export interface Rule {
  /** Stable, in kebab case. The first word names the feature and groups the catalogue. */
  readonly id: string;
  readonly severity: Level;
  /** For the catalogue: what the rule finds and why it matters, in a sentence or two of Markdown. */
  readonly summary: string;
}

export interface FileLocation {
  /** Absolute, or relative to the working directory. */
  readonly file: string;
  /** From 1. */
  readonly line?: number;
  /** From 1. */
  readonly column?: number;
}

export interface FindingDetails {
  /** What is wrong, in full sentences. Never holds a secret. */
  readonly message: string;
  /** The exact fix. */
  readonly remedy: string;
  /** Without it, the finding is placed at the construct that it is reported on. */
  readonly location?: FileLocation;
  /** What it is about, such as a variable's name, so that a suppression can single it out. */
  readonly subject?: string;
}

/** A finding as a rule gives it, before severity overrides and suppressions. */
export interface RuleFinding extends FindingDetails {
  readonly ruleId: string;
  readonly severity: Level;
}

/** The rules of the modules loaded so far. */
export const definedRules: Rule[] = [];

export function defineRule(rule: Rule): Rule {
  definedRules.push(rule);
  return rule;
}

export function finding(rule: Rule, details: FindingDetails): RuleFinding {
  return { ruleId: rule.id, severity: rule.severity, ...details };
}

/** Says that `rule` cannot be decided at synth. No severity override turns this into an error. */
export function cannotKnow(rule: Rule, details: FindingDetails): RuleFinding {
  return { ...finding(rule, details), severity: 'unknown' };
}

/** A path for a message: relative where it lies under the working directory. */
export function displayPath(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.split(path.sep)[0] === '..' ? path.resolve(file) : relative || '.';
}

export function formatLocation({ file, line, column }: FileLocation): string {
  return [displayPath(file), line, line && column].filter(Boolean).join(':');
}

/** A finding as a compiler would print it. `place` stands in where it has no file. */
export function formatFinding(found: RuleFinding, place?: string): string {
  const where = found.location ? formatLocation(found.location) : place;
  return [where, found.severity, describeFinding(found)].filter(Boolean).join(': ');
}

/** The part of a finding's text that follows its place and severity. */
export function describeFinding({ message, ruleId, remedy }: Omit<RuleFinding, 'location'>): string {
  return `${message} [${ruleId}]\nfix: ${remedy}`.replaceAll('\n', '\n  ');
}
