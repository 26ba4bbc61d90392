import { Body, Expression } from './syntax';

/**
 * What an expression spells out, as plain data. Anything that has to be computed, such as a reference,
 * is `undefined`, and the list or object around it is kept.
 */
export function literalValue(expression: Expression): unknown {
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'number':
      return Number(expression.digits);
    case 'group':
      return literalValue(expression.inner);
    case 'tuple':
      return expression.items.map(literalValue);
    case 'object':
      return Object.fromEntries(
        expression.entries
          .map(({ key, value }) => [literalValue(key), literalValue(value)])
          .filter(([key]) => key !== undefined),
      );
    default:
      return undefined;
  }
}

/** The `literalValue` of a body's attribute, if it has one of that name. */
export function literalAttribute(body: Body, name: string): unknown {
  const attribute = body.attributes.find((candidate) => candidate.name === name);
  return attribute && literalValue(attribute.value);
}
