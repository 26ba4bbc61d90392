import { Construct } from 'constructs';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';

/** Inside `.terraform`, which is left out of uploads to HCP Terraform and of most repositories. */
export const IMAGES_FOLDER = '.terraform/groundwork';

export interface WiredImage {
  readonly construct: Construct;
  readonly identity: PlainLocal;
  readonly path: PlainLocal;
  readonly fetch: PlainBlock;
  /** The addresses of the resources that use it. */
  readonly consumers: Set<string>;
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

export const LOCAL = /\blocal\.[\w-]+/g;
const EACH_VALUE = /\beach\.value\b(?:\.([\w-]+)|\[\\"([\w-]+)\\"\])?/g;

/** The images whose paths occur in a resolved value. */
export function imagesIn(value: unknown, images: WiredImage[]): WiredImage[] {
  const locals = new Set(JSON.stringify(value)?.match(LOCAL));
  return locals.size === 0 ? [] : images.filter(({ path }) => locals.has(path.address));
}

/** The same, counting the paths that reach the value from a `for_each` map. */
export function imagesReaching(value: unknown, forEach: unknown, images: WiredImage[]): WiredImage[] {
  const items = isObject(forEach) ? Object.values(forEach) : [];
  const taken = [...(JSON.stringify(value) ?? '').matchAll(EACH_VALUE)].map(([, dotted, indexed]) => {
    const field = dotted ?? indexed;
    return items.map((item) => (field && isObject(item) ? item[field] : item));
  });
  return imagesIn([value, taken], images);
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

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
