import { Construct } from 'constructs';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { isObject } from '../../common/is-object';
import { Algorithm } from '../../download/digest';
import { Expression } from '../../hcl/syntax';
import { addressOf, referencesIn, templatesIn } from './expressions';
import { Condition } from './file-commands';

/** A file that the runner writes on demand, as the resources that use it see it. */
export interface WiredFile {
  readonly construct: Construct;
  readonly path: PlainLocal;
  readonly identity: PlainLocal;
  readonly unpacking?: Unpacking;
  readonly digest?: FileDigest;
  readonly fetch: PlainBlock;
  /** Fails if a pin of the file changes in this plan, and the file cannot be had. */
  readonly precondition: Condition;
}

/** The digest of the very bytes that resources get. */
export interface FileDigest {
  readonly algorithm: Algorithm;
  /** An expression, in lower case. */
  readonly hex: string;
}

/** Stands for how a file is unpacked. */
export interface Unpacking {
  /** 32 hexadecimal digits, so that it can stand wherever an identity can. */
  readonly hash: PlainLocal;
  /** If it may be unknown in a plan that changes nothing, it is recorded and not compared. */
  readonly isKnownAtPlan: () => boolean;
}

/** A value in a resource that holds a path, and the narrowest address that `ignore_changes` has for it. */
export interface Use {
  readonly address: string;
  readonly value: unknown;
}

/** How generated bindings describe an argument to cdktf's HCL writer. */
interface Described {
  readonly type?: string;
  readonly value?: unknown;
}

/** The files whose paths occur in a resolved value. */
export function filesIn(value: unknown, files: WiredFile[]): WiredFile[] {
  // Most of a stack names no path, and need not be parsed.
  const text = JSON.stringify(value) ?? '';
  const candidates = files.filter(({ path }) => text.includes(path.address));
  return candidates.length === 0 ? [] : filesReaching(templatesIn(value), undefined, candidates);
}

/** The files whose paths occur in expressions, or reach them from a `for_each` map. */
export function filesReaching(expressions: Expression[], forEach: unknown, files: WiredFile[]): WiredFile[] {
  const items = isObject(forEach) ? Object.values(forEach) : [];
  const references = referencesIn(expressions);
  const fromItems = references
    .filter((names) => addressOf(names) === 'each.value')
    .flatMap(([, , field]) => items.map((item) => (field && isObject(item) ? item[field] : item)));
  const addresses = new Set([...references, ...referencesIn(templatesIn(fromItems))].map(addressOf));
  return files.filter(({ path }) => addresses.has(path.address));
}

/**
 * Narrows a use down as far as the bindings tell the shape of the value. Terraform's JSON writes a list,
 * a set and a single block alike, but each is addressed differently, and a set's members not at all.
 */
export function narrowest(use: Use, shape: unknown, holdsPath: (value: unknown) => boolean): Use[] {
  const { address, value } = use;
  if (!holdsPath(value)) return [];
  const { type, value: inner } = (shape ?? {}) as Described;
  const members = (prefix: string, block: unknown, shapes: unknown): Use[] =>
    isObject(block) && isObject(shapes)
      ? Object.entries(block).flatMap(([key, member]) =>
          narrowest({ address: `${prefix}.${key}`, value: member }, shapes[key], holdsPath),
        )
      : [{ address: prefix, value: block }].filter((whole) => holdsPath(whole.value));

  if (type === 'struct') return members(address, value, inner);
  if (type === 'list' && typeof value === 'object') {
    return [value]
      .flat()
      .flatMap((item, index) => members(`${address}[${index}]`, item, [inner].flat()[index]));
  }
  if (type === 'map' && isObject(value) && Object.keys(value).every((key) => /^[\w./-]+$/.test(key))) {
    return Object.entries(value).flatMap(([key, item]) =>
      narrowest({ address: `${address}["${key}"]`, value: item }, undefined, holdsPath),
    );
  }
  return [use];
}
