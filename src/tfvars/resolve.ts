import { defineRule, finding, formatLocation, Rule, RuleFinding } from '../common/finding';
import { ConversionError, convert, withDefaults } from '../hcl/convert';
import { HclError, NotEvaluable } from '../hcl/error';
import { evaluate } from '../hcl/evaluate';
import { parseExpression } from '../hcl/parse';
import { Expression } from '../hcl/syntax';
import { parseType } from '../hcl/type-expression';
import { ANY, Type } from '../hcl/types';
import { equalValues, fromPlain, stringValue, Value } from '../hcl/value';
import { Declaration } from './declaration';
import { describeMember, locateMember } from './member';
import { Assignment, TextAssignment } from './variable-file';

export const DECLARATION = defineRule({
  id: 'tfvars-declaration',
  severity: 'error',
  summary:
    "A variable's `type` is not one that Terraform knows, its default does not fit that type, or its validation's condition is malformed or refers to something that does not exist.",
});

const EXPRESSION = defineRule({
  id: 'tfvars-expression',
  severity: 'error',
  summary:
    'A value cannot be computed: it holds a bare word, a reference or a function call, fails, or is beyond the limits.',
});

const WRONG_TYPE = defineRule({
  id: 'tfvars-type',
  severity: 'error',
  summary: "A value does not convert to its variable's type, or is null where that is not allowed.",
});

/** What becomes of a variable under one assignment, or under none. */
export interface Resolution {
  readonly declaration: Declaration;
  readonly assignment?: Assignment;
  readonly type: Type;
  /** The assignment's syntax, unless it is text that stands for itself. */
  readonly expression?: Expression;
  /** The assignment's value before conversion. */
  readonly given?: Value;
  /** Absent after a fault, and where nothing gives one. */
  readonly value?: Value;
  readonly fault?: RuleFinding;
}

/** Only the winning assignment is evaluated, as in Terraform. */
export function resolve(declaration: Declaration, assignment: Assignment | undefined): Resolution {
  const { name, nullable } = declaration;
  let type = ANY;
  let fallback: Value | undefined;
  let expression: Expression | undefined;
  let given: Value | undefined;
  const ended = (outcome: { value?: Value; fault?: RuleFinding }) => ({
    declaration,
    assignment,
    type,
    expression,
    given,
    ...outcome,
  });
  const failed = (rule: Rule, message: string, remedy: string, location = assignment?.location) =>
    ended({ fault: finding(rule, { location, subject: name, message, remedy }) });

  try {
    type = parseType(declaration.type ?? 'any');
    if (declaration.default !== undefined) fallback = conform(fromPlain(declaration.default), type);
  } catch (error) {
    return ended({ fault: declarationFault(declaration, type, error) });
  }
  if (!assignment) return ended({ value: fallback });

  const from = assignment.location ? '' : ` from ${assignment.origin}`;
  try {
    if (assignment.location) expression = assignment.expression;
    else if (!takesTextAsItIs(declaration, type)) expression = parseExpression(assignment.text);
    given = expression ? evaluate(expression) : stringValue((assignment as TextAssignment).text);
    if (given.data !== null || nullable) return ended({ value: conform(given, type) });
    if (!declaration.required) return ended({ value: fallback });
    return failed(
      WRONG_TYPE,
      `"${name}"${from} is null, but is not nullable and has no default.`,
      'Give it a value.',
    );
  } catch (error) {
    if (error instanceof ConversionError) {
      const message = `${describeMember(declaration, type, error.path)}${from} ${error.message}.`;
      const remedy = `Give "${name}" a value of the type ${declaration.type?.replace(/\s+/g, ' ')}.`;
      return failed(WRONG_TYPE, message, remedy, locateMember(assignment, error.path));
    }
    const opening = `The value of "${name}"${from} cannot be computed`;
    if (error instanceof NotEvaluable)
      return failed(EXPRESSION, `${opening}, because ${error.message}.`, 'Simplify it.');
    if (!(error instanceof HclError)) throw error;
    const location = assignment.location && { ...assignment.location, line: error.line };
    return failed(EXPRESSION, `${opening}. ${error.problem}`, error.remedy, location);
  }
}

function conform(value: Value, type: Type): Value {
  return convert(withDefaults(value, type), type);
}

function takesTextAsItIs(declaration: Declaration, type: Type): boolean {
  return declaration.type === undefined || ['string', 'number', 'bool'].includes(type.kind);
}

function declarationFault(declaration: Declaration, type: Type, error: unknown): RuleFinding {
  const { name: subject } = declaration;
  if (error instanceof HclError) {
    const message = `The type of "${subject}" is invalid. ${error.problem}`;
    return finding(DECLARATION, { subject, message, remedy: error.remedy });
  }
  if (!(error instanceof ConversionError || error instanceof NotEvaluable)) throw error;
  const message =
    error instanceof ConversionError && type !== ANY
      ? `The default of ${describeMember(declaration, type, error.path)} ${error.message}.`
      : `A default in the declaration of "${subject}" is invalid: it ${error.message.replace(/^it /, '')}.`;
  const mayBeRenamed = /lacks the attribute.*[A-Z]/.test(error.message);
  const remedy = mayBeRenamed
    ? "cdktf turns a default's keys into snake_case. Name the attributes that way, or give the default with addOverride('default', ...)."
    : 'Change the default or the type.';
  return finding(DECLARATION, { subject, message, remedy });
}

/** Whether both give the variable the same value. */
export function agree(a: Resolution, b: Resolution): boolean {
  return a.assignment === b.assignment || Boolean(a.value && b.value && equalValues(a.value, b.value));
}

/** Where an assignment stands, such as `terraform.tfvars:3` or `TF_VAR_region`. */
export function originOf(assignment: Assignment): string {
  return assignment.location ? formatLocation(assignment.location) : assignment.origin;
}
