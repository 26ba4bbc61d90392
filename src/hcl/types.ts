import type Decimal from 'decimal.js';

/** It is defined here, because a type holds values too: the defaults of its attributes. */
export interface Value {
  readonly type: Type;
  /** A set's items are unique and in order. */
  readonly data: null | string | boolean | Decimal | Value[] | Map<string, Value>;
  /** What it costs to walk the value. Members are shared, so this can be far more than it cost to make. */
  readonly size: number;
  readonly depth: number;
}

export type Type =
  | { readonly kind: 'any' | 'string' | 'number' | 'bool' }
  | { readonly kind: 'list' | 'set' | 'map'; readonly element: Type }
  | { readonly kind: 'tuple'; readonly elements: Type[] }
  | ObjectType;

export interface ObjectType {
  readonly kind: 'object';
  readonly attributes: Map<string, Type>;
  /** In a declared type, the attributes that may be left out, with their defaults. */
  readonly optional?: Map<string, Value | undefined>;
}

export const ANY: Type = { kind: 'any' };
export const STRING: Type = { kind: 'string' };
export const NUMBER: Type = { kind: 'number' };
export const BOOL: Type = { kind: 'bool' };

const keys = new WeakMap<Type, string>();

/** Equal for equal types. */
export function typeKey(type: Type): string {
  let key = keys.get(type);
  if (key === undefined) {
    const members =
      type.kind === 'object'
        ? [...type.attributes]
            .map(
              ([name, member]) =>
                `${JSON.stringify(name)}${type.optional?.has(name) ? '?' : ''}${typeKey(member)}`,
            )
            .sort()
        : memberTypes(type).map(typeKey);
    keys.set(type, (key = `${type.kind}(${members.join()})`));
  }
  return key;
}

export function memberTypes(type: Type): Type[] {
  if ('element' in type) return [type.element];
  if (type.kind === 'tuple') return type.elements;
  return type.kind === 'object' ? [...type.attributes.values()] : [];
}

/** The type of the member at an index or under a key. */
export function memberType(type: Type, step: string | number): Type | undefined {
  if ('element' in type) return type.element;
  if (type.kind === 'tuple') return type.elements[step as number];
  return type.kind === 'object' ? type.attributes.get(step as string) : undefined;
}

export function isSequence({ kind }: Type): boolean {
  return kind === 'list' || kind === 'set' || kind === 'tuple';
}

export function isMapping({ kind }: Type): boolean {
  return kind === 'map' || kind === 'object';
}

/** Such as "a list" or "an object". */
export function describeType({ kind }: Type): string {
  return kind === 'any' ? 'null' : kind === 'object' ? 'an object' : `a ${kind}`;
}
