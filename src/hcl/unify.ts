import { ANY, isMapping, isSequence, memberType, memberTypes, ObjectType, Type, typeKey } from './types';

/** Where several kinds could hold all the values, the earlier one is chosen. */
const PREFERENCE = ['string', 'number', 'bool', 'list', 'tuple', 'set', 'map', 'object', 'any'];

/** The one type that Terraform gives to the branches of a conditional or the items of a `list(any)`. */
export function unify(all: Type[]): Type | undefined {
  const types = [...new Map(all.map((type) => [typeKey(type), type])).values()];
  if (types.length <= 1) return types[0];
  const known = types.filter(({ kind }) => kind !== 'any');
  const kinds = [...new Set(known.map(({ kind }) => kind))].sort().join();
  const holdsAll = (target: Type | undefined) => target && types.every((type) => isConvertible(type, target));

  if (['list', 'set', 'map', 'tuple', 'object'].includes(kinds)) {
    return known.length < types.length ? ANY : unifyOneKind(types).find(holdsAll);
  }
  if (kinds === 'list,tuple' || kinds === 'map,object') {
    const isStructure = ({ kind }: Type) => kind === 'tuple' || kind === 'object';
    const collection = asCollection(types.filter(isStructure));
    const unified = collection && unify([collection, ...types.filter((type) => !isStructure(type))]);
    if (unified?.kind === collection?.kind && holdsAll(unified)) return unified;
  } else if (kinds.includes('object') && kinds.includes('tuple')) {
    return undefined;
  }
  return types.sort((a, b) => PREFERENCE.indexOf(a.kind) - PREFERENCE.indexOf(b.kind)).find(holdsAll);
}

/** The candidates for types of one kind. Structures of one shape keep it, and others become a collection. */
function unifyOneKind(types: Type[]): Array<Type | undefined> {
  const first = types[0]!;
  if ('element' in first) return [asCollection(types)];
  const steps = first.kind === 'object' ? [...first.attributes.keys()] : [...memberTypes(first).keys()];
  const hasSameShape = (type: Type) =>
    memberTypes(type).length === steps.length && steps.every((step) => memberType(type, step));
  if (!types.every(hasSameShape)) return [asCollection(types)];
  const members = steps.map((step) => unify(types.map((type) => memberType(type, step)!)));
  if (!members.every((member) => member !== undefined)) return [];
  return first.kind === 'tuple'
    ? [{ kind: 'tuple', elements: members }]
    : [
        {
          kind: 'object',
          attributes: new Map(steps.map((step, index) => [step as string, members[index]!])),
        },
      ];
}

function asCollection(types: Type[]): Type | undefined {
  const element = unify(types.flatMap(memberTypes));
  const { kind } = types[0]!;
  return element && { kind: kind === 'set' ? kind : isMapping(types[0]!) ? 'map' : 'list', element };
}

/** Whether some value of the one type converts to the other. */
export function isConvertible(from: Type, to: Type): boolean {
  if (from.kind === 'any' || to.kind === 'any') return true;
  if ('element' in to) {
    if (!(to.kind === 'map' ? isMapping(from) : isSequence(from))) return false;
    const element = elementTarget(from, to);
    return element !== undefined && memberTypes(from).every((member) => isConvertible(member, element));
  }
  if (to.kind === 'object') return isMapping(from) && hasAttributesOf(from, to);
  if (to.kind === 'tuple') {
    return (
      from.kind === 'tuple' &&
      from.elements.length === to.elements.length &&
      from.elements.every((member, index) => isConvertible(member, to.elements[index]!))
    );
  }
  if (isSequence(from) || isMapping(from)) return false;
  return from.kind === to.kind || from.kind === 'string' || to.kind === 'string';
}

function hasAttributesOf(from: Type, to: ObjectType): boolean {
  return [...to.attributes].every(([name, wanted]) => {
    const given = memberType(from, name);
    const optional = to.optional?.has(name) ?? false;
    return given ? isConvertible(given, wanted) || (optional && from.kind === 'map') : optional;
  });
}

/** The type that members take on their way into a collection, with `any` settled. */
export function elementTarget(from: Type, to: Extract<Type, { element: Type }>): Type | undefined {
  const members = memberTypes(from);
  if (to.element.kind !== 'any' || members.length === 0) return to.element;
  const unified = unify(members);
  const unsettled = unified?.kind === 'any' && members.some(({ kind }) => kind !== 'any');
  return unsettled && to.kind !== 'map' ? undefined : unified;
}
