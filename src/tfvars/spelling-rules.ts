/** What is written in a value and then lost without a word. Only the syntax shows it. */
import { defineRule, FileLocation, finding, RuleFinding } from '../common/finding';
import { HclError, NotEvaluable } from '../hcl/error';
import { evaluate } from '../hcl/evaluate';
import { need } from '../hcl/operators';
import { parseExpression } from '../hcl/parse';
import { Expression, ExpressionOf } from '../hcl/syntax';
import { parseType } from '../hcl/type-expression';
import { ANY, memberType, STRING, Type } from '../hcl/types';
import { fromPlain, Path } from '../hcl/value';
import { childrenOf, walk } from '../hcl/walk';
import { Declaration } from './declaration';
import { describeMember } from './member';
import { Resolution } from './resolve';

const REPEATED_KEY = defineRule({
  id: 'tfvars-duplicate-key',
  severity: 'warning',
  summary: 'A map or an object has a key twice. Terraform keeps the last, and the other entry vanishes.',
});

const LOST_DIGITS = defineRule({
  id: 'tfvars-lost-digits',
  severity: 'warning',
  summary:
    'A number without quotes becomes a string or a key with other digits: `1.30` gives `"1.3"`, and `0644` gives `"644"`.',
});

/** How findings name the parts of one expression. */
interface Context {
  readonly declaration: Declaration;
  readonly describe: (path: Path) => string;
  /** Absent where the expression is not in a file. */
  readonly file?: string;
}

/** Checks the assigned value, and the defaults of `optional(...)` in the variable's type. */
export function* checkSpelling({ declaration, assignment, expression, type, value, fault }: Resolution) {
  if (fault) return;
  if (expression && value) {
    const describe = (path: Path) => describeMember(declaration, type, path);
    // Without a type, the default shows what is meant. Otherwise it is the value's own, with `any` settled.
    const isUntyped = declaration.type === undefined && declaration.default !== undefined;
    const meant = isUntyped ? fromPlain(declaration.default).type : value.type;
    yield* checkNode(expression, meant, [], { declaration, describe, file: assignment?.location?.file });
  }
  const source = declaration.type;
  if (!source?.includes('optional')) return;
  const describe = () => `A default in the type of "${declaration.name}"`;
  for (const node of walk(parseExpression(source))) {
    const [typeNode, fallback] = node.kind === 'call' && node.name === 'optional' ? node.args : [];
    if (!typeNode || !fallback) continue;
    yield* checkNode(fallback, parseType(source.slice(typeNode.start, typeNode.end)), [], {
      declaration,
      describe,
    });
  }
}

function* checkNode(node: Expression, type: Type, path: Path, context: Context): Generator<RuleFinding> {
  if (node.kind === 'object') {
    yield* checkObject(node, type, path, context);
  } else if (node.kind === 'tuple') {
    for (const [index, item] of node.items.entries()) {
      yield* checkNode(item, memberType(type, index) ?? ANY, [...path, index], context);
    }
  } else if (node.kind === 'group') {
    yield* checkNode(node.inner, type, path, context);
  } else if (node.kind === 'conditional') {
    for (const branch of [node.whenTrue, node.whenFalse]) yield* checkNode(branch, type, path, context);
  } else {
    if (type.kind === 'string') yield* checkDigits(node, context.describe(path), context);
    for (const child of childrenOf(node)) yield* checkNode(child, ANY, path, context);
  }
}

function* checkObject({ entries }: ExpressionOf<'object'>, type: Type, path: Path, context: Context) {
  const { declaration, describe, file } = context;
  const lines = new Map<string, number>();
  for (const { key, value } of entries) {
    const name = constantText(key);
    if (name === undefined) continue;
    if (key.kind !== 'literal') yield* checkDigits(key, `A key of ${describe(path)}`, context);
    if (lines.has(name)) {
      const which = declaration.sensitive ? 'a key' : `the key ${JSON.stringify(name)}`;
      const both = [...new Set([lines.get(name), key.line])].join(' and on line ');
      const where = file ? `, on line ${both}` : '';
      yield finding(REPEATED_KEY, {
        ...placeOf(key, context),
        message: `${describe(path)} has ${which} twice${where}. Terraform keeps only the last.`,
        remedy: 'Rename one of the two, or remove it.',
      });
    }
    lines.set(name, key.line);
    yield* checkNode(value, memberType(type, name) ?? ANY, [...path, name], context);
  }
}

function checkDigits(node: Expression, member: string, context: Context): RuleFinding[] {
  const isNegative = node.kind === 'unary' && node.operator === '-';
  const magnitude = isNegative ? node.operand : node;
  if (magnitude.kind !== 'number') return [];
  const written = `${isNegative ? '-' : ''}${magnitude.digits}`;
  const kept = constantText(node);
  if (kept === undefined || kept === written) return [];
  const { sensitive } = context.declaration;
  const message = sensitive
    ? `${member} is read as a number, and becomes a string with other digits than were written.`
    : `${member} is read as the number ${written}, and becomes the string "${kept}".`;
  const remedy = sensitive ? 'Put it in double quotes.' : `Put it in double quotes: "${written}".`;
  return [finding(LOST_DIGITS, { ...placeOf(node, context), message, remedy })];
}

/** Nothing where it depends on the variable of a `for`. */
function constantText(node: Expression): string | undefined {
  try {
    return need(evaluate(node), STRING, 'A key', node) as string;
  } catch (error) {
    if (error instanceof HclError || error instanceof NotEvaluable) return undefined;
    throw error;
  }
}

function placeOf(
  { line }: Expression,
  { declaration, file }: Context,
): { subject: string; location?: FileLocation } {
  return { subject: declaration.name, location: file === undefined ? undefined : { file, line } };
}
