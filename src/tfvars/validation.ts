import { didYouMean } from '../common/did-you-mean';
import { cannotKnow, defineRule, finding, RuleFinding } from '../common/finding';
import { HclError, NotEvaluable } from '../hcl/error';
import { attempt, Environment, evaluate } from '../hcl/evaluate';
import { converted, need } from '../hcl/operators';
import { parseTemplate } from '../hcl/parse';
import { Expression } from '../hcl/syntax';
import { BOOL, STRING } from '../hcl/types';
import { boolValue, fromPlain, Value } from '../hcl/value';
import { Validation } from './declaration';
import { DECLARATION, Resolution } from './resolve';

const FAILED = defineRule({
  id: 'tfvars-validation',
  severity: 'error',
  summary:
    'A value fails a `validation` block of its variable. The outcome is unknown where the condition needs more than ' +
    'variables and the [supported functions](tfvars.md#validation-blocks).',
});

const DEFAULT_FAILS = defineRule({
  id: 'tfvars-validation-default',
  severity: 'warning',
  summary:
    'A `validation` block fails on a default, so Terraform stops unless `TF_VAR_` or `--var` replaces that.',
});

/** Terraform refuses such a reference before it evaluates anything, so `can` and `try` do not hide it. */
class Dangling extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

/**
 * Checks a variable's `validation` blocks, which may refer to the others in `all`. At synth, a default
 * may yet give way to the environment.
 */
export function checkValidations(
  resolution: Resolution,
  all: Map<string, Resolution>,
  { defaultsAreFinal }: { defaultsAreFinal: boolean },
): RuleFinding[] {
  const { declaration, assignment, value } = resolution;
  const about = { subject: declaration.name, location: assignment?.location };
  const opening = `"${declaration.name}"${assignment && !assignment.location ? ` from ${assignment.origin}` : ''}`;

  return declaration.validations.flatMap((validation, index) => {
    const block = declaration.validations.length > 1 ? `validation ${index + 1}` : 'validation';
    const flaw = flawOf(validation.condition);
    if (flaw) {
      const message = `The condition in the ${block} of "${declaration.name}" ${flaw.problem}`;
      return finding(DECLARATION, { subject: declaration.name, message, remedy: flaw.remedy });
    }
    if (!value) return [];
    const defaulted = new Set<string>();
    const variables = environment(all, (used) => used.assignment ?? defaulted.add(used.declaration.name));
    let outcome: Value | HclError;
    try {
      outcome = attempt(() =>
        boolValue(
          need(compute(validation.condition, variables), BOOL, 'The condition', { line: 1 }) as boolean,
        ),
      );
    } catch (error) {
      if (error instanceof Dangling) {
        const message = `The ${block} of "${declaration.name}" ${error.message}.`;
        return finding(DECLARATION, { subject: declaration.name, message, remedy: error.remedy });
      }
      if (!(error instanceof NotEvaluable)) throw error;
      const message = `The ${block} of ${opening} cannot be evaluated here, because ${error.message}.`;
      return cannotKnow(FAILED, {
        ...about,
        message,
        remedy: 'None is needed: Terraform checks it when it plans.',
      });
    }
    if (!(outcome instanceof HclError) && outcome.data) return [];

    const reason =
      outcome instanceof HclError
        ? `Its condition ends in an error. ${outcome.problem}`
        : explain(validation, all);
    if (defaultsAreFinal || defaulted.size === 0) {
      const message = `${opening} fails its ${block}: ${reason}`;
      return finding(FAILED, { ...about, message, remedy: 'Change the value so that the condition holds.' });
    }
    const names = [...defaulted].map((name) => `"${name}"`).join(' and ');
    const message = `With the default of ${names}, ${opening} fails its ${block}: ${reason}`;
    return finding(DEFAULT_FAILS, {
      ...about,
      message,
      remedy: `Set ${names} in a variables file, or with TF_VAR_ or --var.`,
    });
  });
}

/** Joins the findings on conditions that cannot be evaluated, so that a stack prints one for all of them. */
export function withOneUnknown(findings: RuleFinding[]): RuleFinding[] {
  const unknown = findings.filter(({ severity }) => severity === 'unknown');
  if (unknown.length <= 1) return findings;
  const names = [...new Set(unknown.map(({ subject }) => `"${subject}"`))].join(', ');
  const message = `${unknown.length} validation blocks cannot be evaluated here: those of ${names}.`;
  const remedy = 'None is needed: Terraform checks them when it plans. `groundwork vars` gives the reasons.';
  return [
    ...findings.filter(({ severity }) => severity !== 'unknown'),
    cannotKnow(FAILED, { message, remedy }),
  ];
}

/** What is wrong with a condition whatever the value: its syntax, or text outside any `${...}`. */
function flawOf(condition: unknown): { problem: string; remedy: string } | undefined {
  if (typeof condition !== 'string' || ['true', 'false'].includes(condition)) return undefined;
  let template: Expression;
  try {
    template = parseTemplate(condition);
  } catch (error) {
    if (!(error instanceof HclError)) throw error;
    return { problem: `cannot be read. ${error.problem}`, remedy: 'Correct the condition.' };
  }
  const parts = template.kind === 'template' ? template.parts : [template];
  if (!parts.some((part) => part.kind === 'literal' && part.value !== '')) return undefined;
  return {
    problem: 'is text, and not an expression, so Terraform refuses every value.',
    remedy:
      "Put the whole condition inside ${...}, as in '${length(var.name) > 0}', or build it with Fn and Op.",
  };
}

/** The block's own message. One that would show a secret, or cannot be computed, stays a template. */
function explain({ error_message: template = '' }: Validation, all: Map<string, Resolution>): string {
  const refuseSecrets = ({ declaration }: Resolution) => {
    if (declaration.sensitive) throw new NotEvaluable('it is sensitive');
  };
  try {
    return String(
      converted(compute(template, environment(all, refuseSecrets)), STRING, 'The message', { line: 1 }).data,
    );
  } catch (error) {
    if (error instanceof HclError || error instanceof NotEvaluable || error instanceof Dangling)
      return template;
    throw error;
  }
}

function compute(source: unknown, variables: Environment): Value {
  return typeof source === 'string' ? evaluate(parseTemplate(source), variables) : fromPlain(source);
}

function bareWord(word: string): Dangling {
  const remedy =
    word === 'undefined'
      ? "cdktf's Op writes that for an operand of 0, false or an empty string. Write the condition as a string."
      : 'Put text in double quotes, and var. before the name of a variable.';
  return new Dangling(`holds the bare word ${word}`, remedy);
}

function environment(all: Map<string, Resolution>, onUse: (used: Resolution) => unknown): Environment {
  return {
    // Loaded by the first condition that calls one, since they bring a regular expression engine.
    call: (name, args) => (require('./functions') as typeof import('./functions')).callFunction(name, args),
    lookUp(root, name) {
      if (name === undefined && root !== 'var') throw bareWord(root);
      if (name === undefined || root !== 'var')
        throw new NotEvaluable(`it refers to ${root}${name ? `.${name}` : ''}`);
      const used = all.get(name);
      if (!used) {
        const remedy = `Build the condition from the variable's \`value\`, since cdktf may rename it.${didYouMean(name, all.keys())}`;
        throw new Dangling(`refers to var.${name}, which the stack does not declare`, remedy);
      }
      if (!used.value) throw new NotEvaluable(`"${name}" has no value yet`);
      onUse(used);
      return used.value;
    },
  };
}
