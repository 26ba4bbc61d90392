/**
 * As much of Terraform's evaluation as following references takes. The evaluator in src/hcl gives up at the
 * first unknown value, where this one keeps what is known around it.
 */
import { isObject } from '../../common/is-object';
import { HclError } from '../../hcl/error';
import { parseTemplate } from '../../hcl/parse';
import { Expression, ExpressionOf, Loop } from '../../hcl/syntax';
import { referencesOf } from '../../hcl/walk';
import { callFunction } from './functions';
import { asList, Body, isTemplate, StackReader } from './resource';
import { isKnown, Unknowns } from './unknowns';

const MAX_TEXT_LENGTH = 8 * 1024 * 1024;

/** What the expressions of one stack can refer to. */
export interface Definitions {
  readonly name: string;
  readonly config: Body;
  readonly unknowns: Unknowns;
  /** The value of a reference such as `local.a.b`, if it can be followed. */
  lookUp(names: string[]): unknown;
  readFile(path: string): Buffer | undefined;
  /** `parsedTemplate`, once for all instances. */
  parse(template: string): Expression | undefined;
}

/** A string of the configuration, parsed. Terraform is left to report one that does not parse. */
export function parsedTemplate(template: string): Expression | undefined {
  try {
    return parseTemplate(template);
  } catch (error) {
    if (error instanceof HclError) return undefined;
    throw error;
  }
}

/** Reads values in one place, which has its own `each`, `count` and loop variables. */
export class Reader implements StackReader {
  readonly name: string;
  readonly config: Body;
  private readonly values = new Map<string, unknown>();

  constructor(
    private readonly definitions: Definitions,
    private readonly variables: ReadonlyMap<string, unknown> = new Map(),
    /** The keys that led to these variables. */
    private readonly instance = '',
  ) {
    this.name = definitions.name;
    this.config = definitions.config;
  }

  /** A reader with more variables. One that is `undefined` is not known. */
  within(key: string, variables: Body): Reader {
    const all = new Map([...this.variables, ...Object.entries(variables)]);
    return new Reader(this.definitions, all, `${this.instance}[${key}]`);
  }

  /** A piece of the configuration as plain data, with stand-ins. A Terraform set becomes a Set. */
  value(json: unknown): unknown {
    if (Array.isArray(json)) return json.map((item) => this.value(item));
    if (isObject(json)) {
      return Object.fromEntries(
        Object.entries(json).map(([key, item]) => [this.text(key), this.value(item)]),
      );
    }
    return isTemplate(json) ? this.templateValue(json) : json;
  }

  text(json: unknown): string {
    const value = this.value(json) ?? '';
    return typeof value === 'object' ? this.unknown(String(json)) : String(value);
  }

  list(json: unknown): string[] {
    const value = this.value(json);
    return asList(value instanceof Set ? [...value] : value).map((item) => String(item ?? ''));
  }

  blocks(body: Body, key: string): unknown[] {
    const written = asList(body[key]).flatMap((block) =>
      isObject(block) ? [block] : asList(this.value(block)),
    );
    const dynamic = asList(body.dynamic).flatMap((blocks) => asList((blocks as Body)[key]));
    return [...written, ...dynamic.filter(isObject).flatMap((block) => this.dynamicBlocks(block, key))];
  }

  /** The keys and values of a `for_each`, if its keys are known. */
  members(json: unknown): Array<[string, unknown]> | undefined {
    return membersOf(this.value(json));
  }

  unknown(source: string): string {
    const expression = source.startsWith('${') && source.endsWith('}') ? source.slice(2, -1) : source;
    return this.definitions.unknowns.standIn(expression, this.name + this.instance);
  }

  show(text: string): string {
    return this.definitions.unknowns.show(text);
  }

  readFile(path: string): Buffer | undefined {
    return isKnown(path) ? this.definitions.readFile(path) : undefined;
  }

  private templateValue(template: string): unknown {
    if (!this.values.has(template)) {
      const parsed = this.definitions.parse(template);
      this.values.set(template, parsed ? this.evaluate(parsed, template) : this.unknown(template));
    }
    return this.values.get(template);
  }

  private dynamicBlocks({ for_each, iterator, content }: Body, key: string): unknown[] {
    const name = String(iterator ?? key);
    const readers = this.members(for_each)?.map(([at, value]) =>
      this.within(at, { [name]: { key: at, value } }),
    );
    return (readers ?? [this.within(key, { [name]: undefined })]).flatMap((reader) =>
      asList(content).map((block) => (isObject(block) ? reader.evaluatedBlock(block) : reader.value(block))),
    );
  }

  private evaluatedBlock(block: Body): Body {
    const { dynamic, ...written } = block;
    const nested = asList(dynamic).flatMap((blocks) => Object.keys(blocks as Body));
    return {
      ...(this.value(written) as Body),
      ...Object.fromEntries(nested.map((key) => [key, this.blocks(block, key)])),
    };
  }

  /** `source` is the text that `node` was parsed from. */
  private evaluate(node: Expression, source: string): unknown {
    const known = this.evaluateIfKnown(node, source);
    if (known !== undefined && !(typeof known === 'string' && known.length > MAX_TEXT_LENGTH)) return known;
    // An expression that uses no variable has the same value in every instance.
    const varies = referencesOf(node).some(({ names }) => this.variables.has(names[0]!));
    const place = varies ? this.name + this.instance : this.name;
    return this.definitions.unknowns.standIn(source.slice(node.start, node.end), place);
  }

  private evaluateIfKnown(node: Expression, source: string): unknown {
    const evaluate = (inner: Expression) => this.evaluate(inner, source);
    switch (node.kind) {
      case 'literal':
        return node.value;
      case 'number':
        return Number(node.digits);
      case 'group':
        return evaluate(node.inner);
      case 'reference':
        return this.variables.get(node.name);
      case 'tuple':
        return node.items.map(evaluate);
      case 'object':
        return Object.fromEntries(node.entries.map(({ key, value }) => [evaluate(key), evaluate(value)]));
      case 'template':
        return joined(node.parts.map(evaluate));
      case 'templateFor':
        return joined(this.iterations(node, source)?.map((reader) => reader.evaluate(node.value, source)));
      case 'conditional': {
        const condition = evaluate(node.condition);
        return typeof condition === 'boolean'
          ? evaluate(condition ? node.whenTrue : node.whenFalse)
          : undefined;
      }
      case 'traversal':
        return this.traverse(node, source);
      case 'for':
        return this.comprehension(node, source);
      case 'call':
        return node.expandsLast ? undefined : this.call(node.name, node.args.map(evaluate));
      default:
        return undefined;
    }
  }

  private call(name: string, args: unknown[]): unknown {
    if (name !== 'file' && name !== 'templatefile') return callFunction(name, args);
    const [path, variables] = args;
    const text = this.readFile(String(path))?.toString();
    if (name === 'file' || text === undefined) return text;
    return isObject(variables) ? this.within(String(path), variables).value(text) : undefined;
  }

  private traverse(node: ExpressionOf<'traversal'>, source: string): unknown {
    const names: string[] = [];
    for (const step of node.steps) {
      if (step.kind === 'splat') return undefined;
      names.push(step.kind === 'attribute' ? step.name : String(this.evaluate(step.key, source)));
    }
    const root = node.source;
    return root.kind === 'reference' && !this.variables.has(root.name)
      ? this.definitions.lookUp([root.name, ...names])
      : at(this.evaluate(root, source), names);
  }

  private comprehension(node: ExpressionOf<'for'>, source: string): unknown {
    const readers = node.filter || node.grouped ? undefined : this.iterations(node, source);
    const { key, value } = node;
    if (!readers || !key) return readers?.map((reader) => reader.evaluate(value, source));
    return Object.fromEntries(
      readers.map((reader) => [reader.evaluate(key, source), reader.evaluate(value, source)]),
    );
  }

  private iterations({ collection, keyName, valueName }: Loop, source: string): Reader[] | undefined {
    return membersOf(this.evaluate(collection, source))?.map(([key, value]) =>
      this.within(key, { ...(keyName && { [keyName]: key }), [valueName]: value }),
    );
  }
}

function membersOf(collection: unknown): Array<[string, unknown]> | undefined {
  if (typeof collection !== 'object' || collection === null) return undefined;
  const members =
    collection instanceof Set
      ? [...collection].map((item): [string, unknown] => [String(item), item])
      : Object.entries(collection);
  return members.every(([key]) => isKnown(key)) ? members : undefined;
}

function joined(parts: unknown[] | undefined): string | undefined {
  return parts?.every((part) => typeof part !== 'object') ? parts.join('') : undefined;
}

/** JSON may give a single block as an object, which references still index with `[0]`. */
export function at(root: unknown, steps: string[]): unknown {
  let value = root;
  for (const step of steps) {
    if (typeof value !== 'object' || value === null) return undefined;
    if (Object.hasOwn(value, step)) value = (value as Body)[step];
    else if (step !== '0' || Array.isArray(value)) return undefined;
  }
  return value;
}
