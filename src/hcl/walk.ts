/** Finds what an expression refers to and what it calls. */
import { literalValue } from './literal';
import { parseTemplate } from './parse';
import { Expression, Span, Step } from './syntax';

/** Such as `each.value["image"].path`. Its span covers all of its steps. */
export interface Reference extends Span {
  /** The root and the steps after it, up to the first step that has to be computed. */
  readonly names: string[];
}

/** `expression` and everything in it, outermost first. */
export function* walk(expression: Expression): Generator<Expression> {
  yield expression;
  for (const child of childrenOf(expression)) yield* walk(child);
}

/** The references in an expression. The variables of a `for` count as references too. */
export function referencesOf(expression: Expression): Reference[] {
  const { start, end, line } = expression;
  if (expression.kind === 'reference') return [{ start, end, line, names: [expression.name] }];
  if (expression.kind !== 'traversal' || expression.source.kind !== 'reference') {
    return childrenOf(expression).flatMap(referencesOf);
  }
  const names = [expression.source.name, ...literalNames(expression.steps)];
  return [{ start, end, line, names }, ...keysOf(expression.steps).flatMap(referencesOf)];
}

/** The references in all keys and strings of a value in Terraform's JSON syntax. Throws an `HclError`. */
export function referencesInJson(value: unknown): Reference[] {
  if (typeof value === 'string') return /[$%]\{/.test(value) ? referencesOf(parseTemplate(value)) : [];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flat().flatMap(referencesInJson);
}

export function childrenOf(expression: Expression): Expression[] {
  switch (expression.kind) {
    case 'literal':
    case 'number':
    case 'reference':
      return [];
    case 'tuple':
      return expression.items;
    case 'object':
      return expression.entries.flatMap(({ key, value }) => [key, value]);
    case 'group':
      return [expression.inner];
    case 'template':
      return expression.parts;
    case 'call':
      return expression.args;
    case 'unary':
      return [expression.operand];
    case 'operation':
      return [expression.first, ...expression.rest.map(({ operand }) => operand)];
    case 'conditional':
      return [expression.condition, expression.whenTrue, expression.whenFalse];
    case 'traversal':
      return [expression.source, ...keysOf(expression.steps)];
    case 'for':
      return [expression.collection, expression.key, expression.value, expression.filter].flatMap(
        (part) => part ?? [],
      );
    case 'templateFor':
      return [expression.collection, expression.value];
  }
}

function keysOf(steps: Step[]): Expression[] {
  return steps.flatMap((step) => {
    if (step.kind === 'splat') return keysOf(step.each);
    return step.kind === 'index' ? step.key : [];
  });
}

function literalNames(steps: Step[]): string[] {
  const names: string[] = [];
  for (const step of steps) {
    if (step.kind === 'splat') break;
    const name = step.kind === 'attribute' ? step.name : literalValue(step.key);
    if (typeof name !== 'string' && typeof name !== 'number') break;
    names.push(String(name));
  }
  return names;
}
