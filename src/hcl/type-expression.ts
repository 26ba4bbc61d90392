import { convert } from './convert';
import { HclError } from './error';
import { evaluate } from './evaluate';
import { parseExpression } from './parse';
import { Expression } from './syntax';
import { ANY, BOOL, NUMBER, ObjectType, STRING, Type } from './types';
import { Value } from './value';

const PRIMITIVES = new Map([ANY, STRING, NUMBER, BOOL].map((type) => [type.kind as string, type]));

/** Most variables share a few types. */
const parsed = new Map(PRIMITIVES);

/** Reads a variable's `type`. Throws an `HclError`, or a `ConversionError` for the default of an attribute. */
export function parseType(text: string): Type {
  // Terraform keeps these two from before collections had element types.
  if (text === 'list' || text === 'map') return { kind: text, element: ANY };
  if (!parsed.has(text)) parsed.set(text, typeOf(parseExpression(text)));
  return parsed.get(text)!;
}

function typeOf(node: Expression): Type {
  if (node.kind === 'reference' && PRIMITIVES.has(node.name)) return PRIMITIVES.get(node.name)!;
  if (node.kind === 'call' && node.args.length === 1) {
    const { name } = node;
    const argument = node.args[0]!;
    if (name === 'list' || name === 'set' || name === 'map') return { kind: name, element: typeOf(argument) };
    if (name === 'tuple' && argument.kind === 'tuple')
      return { kind: name, elements: argument.items.map(typeOf) };
    if (name === 'object' && argument.kind === 'object') return objectType(argument.entries);
  }
  throw invalidType();
}

function objectType(entries: Array<{ key: Expression; value: Expression }>): ObjectType {
  const attributes = new Map<string, Type>();
  const optional = new Map<string, Value | undefined>();
  for (const { key, value } of entries) {
    if (key.kind !== 'literal' || typeof key.value !== 'string') throw invalidType();
    const isOptional = value.kind === 'call' && value.name === 'optional';
    const [typeNode, fallback, surplus] = isOptional ? value.args : [value];
    if (!typeNode || surplus) throw invalidType();
    const type = typeOf(typeNode);
    attributes.set(key.value, type);
    if (isOptional) optional.set(key.value, fallback && convert(evaluate(fallback), type));
  }
  return { kind: 'object', attributes, optional };
}

function invalidType(): HclError {
  return new HclError(
    'It is not a type that Terraform knows.',
    'Use string, number, bool, any, list(T), set(T), map(T), tuple([T, ...]) or object({ name = T, ... }).',
  );
}
