import { Document, isAlias, isMap, isScalar, isSeq, Node, Scalar, YAMLMap } from 'yaml';

/** A YAML value with the type that cloud-init's parser gives it. */
export type YamlNode = { readonly offset: number } & (
  | { readonly kind: 'unknown' | 'null' }
  /** `text` is absent where a part of it is not known at synth. */
  | { readonly kind: 'text'; readonly text?: string }
  | { readonly kind: 'boolean' | 'number' | 'date'; readonly written: string }
  | { readonly kind: 'list'; readonly items: readonly YamlNode[] }
  | {
      readonly kind: 'mapping';
      readonly entries: ReadonlyMap<string, Entry>;
      readonly hasUnknownKeys: boolean;
    }
);

export type NodeOf<Kind extends YamlNode['kind']> = YamlNode & { readonly kind: Kind };

export interface Entry {
  /** Of the key. */
  readonly offset: number;
  readonly value: YamlNode;
}

/** Stands for a token, or for jinja markup. */
const MASK = /__groundwork_(?:value|jinja)_\d+__/;

/** Keeps the work linear where each mapping merges the one before. */
const MAX_MERGED_KEYS = 200;

/** How YAML 1.1 types a scalar without quotes. PyYAML, unlike the standard, leaves `y`, `n` and `1e3` text. */
const PLAIN_TYPES = [
  ['null', /^(|~|null|Null|NULL)$/],
  ['boolean', /^([Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF)$/],
  ['number', /^[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$/],
  ['number', /^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$|^[-+]?\.(inf|Inf|INF)$|^\.(nan|NaN|NAN)$/],
  ['date', /^\d{4}-\d\d-\d\d$|^\d{4}-\d\d?-\d\d?([Tt]| +)\d\d?:\d\d:\d\d(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?$/],
] as const;

/**
 * Types a document that `parseYaml` has read, and applies its aliases and `<<` merges. Where a template
 * `hasHiddenLines`, they may fill a value that looks empty.
 */
export function treeOf(document: Document.Parsed, hasHiddenLines: boolean): YamlNode {
  const anchors = new Map<string, YamlNode>();

  function convert(node: unknown, fallbackOffset: number): YamlNode {
    if (!node) return { kind: 'null', offset: fallbackOffset };
    const { range, anchor } = node as Node;
    const offset = range?.[0] ?? fallbackOffset;
    let converted: YamlNode = { kind: 'unknown', offset };
    if (isAlias(node)) converted = anchors.get(node.source) ?? converted;
    else if (isScalar(node)) converted = scalarOf(node, offset);
    else if (isMap(node)) converted = mappingOf(node, offset);
    else if (isSeq(node))
      converted = { kind: 'list', offset, items: node.items.map((item) => convert(item, offset)) };
    if (hasHiddenLines && converted.kind === 'null') converted = { kind: 'unknown', offset };
    if (anchor) anchors.set(anchor, converted);
    return converted;
  }

  function mappingOf({ items }: YAMLMap, offset: number): YamlNode {
    const entries = new Map<string, Entry>();
    let hasUnknownKeys = false;
    for (const pair of items) {
      const key = convert(pair.key, offset);
      const value = convert(pair.value, key.offset);
      const name = textOf(key);
      if (name === undefined) hasUnknownKeys = true;
      else if (name !== '<<') entries.set(name, { offset: key.offset, value });
      else {
        for (const merged of value.kind === 'list' ? value.items : [value]) {
          const isRead = merged.kind === 'mapping' && merged.entries.size <= MAX_MERGED_KEYS;
          hasUnknownKeys ||= !isRead || merged.hasUnknownKeys;
          for (const [other, entry] of isRead ? merged.entries : []) {
            if (!entries.has(other)) entries.set(other, entry);
          }
        }
      }
    }
    return { kind: 'mapping', offset, entries, hasUnknownKeys };
  }

  return convert(document.contents, 0);
}

function scalarOf({ source = '', type, tag }: Scalar, offset: number): YamlNode {
  if (tag && !/:(str|binary)$/.test(tag)) return { kind: 'unknown', offset };
  const isPlain = type === 'PLAIN' && !tag;
  const maskAt = source.search(MASK);
  if (maskAt >= 0) return { kind: isPlain && maskAt === 0 ? 'unknown' : 'text', offset };
  const kind = isPlain && PLAIN_TYPES.find(([, pattern]) => pattern.test(source))?.[0];
  if (!kind) return { kind: 'text', offset, text: source };
  return kind === 'null' ? { kind, offset } : { kind, offset, written: source };
}

/** A scalar as it is written, if that is known. */
export function textOf(node: YamlNode | undefined): string | undefined {
  if (node?.kind === 'text') return node.text;
  return node && 'written' in node ? node.written : undefined;
}

export function memberOf(node: YamlNode | undefined, key: string): YamlNode | undefined {
  return node?.kind === 'mapping' ? node.entries.get(key)?.value : undefined;
}

/** What cloud-init takes a boolean, or a word for one, to mean. */
export function truthOf(node: YamlNode | undefined): boolean | undefined {
  const word = textOf(node) ?? '';
  if (/^(true|yes|on|1)$/i.test(word)) return true;
  return /^(false|no|off|0)$/i.test(word) ? false : undefined;
}
