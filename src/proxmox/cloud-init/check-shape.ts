/** Walks a document beside its table of keys. */
import { closestMatch } from '../../common/did-you-mean';
import { defineRule, Rule } from '../../common/finding';
import { describeShape, Mismatch, mismatchOf } from './scalars';
import { MappingShape, Shape, TypedShape } from './shapes';
import { memberOf, NodeOf, textOf, YamlNode } from './yaml-tree';

export const WRONG_VALUE = defineRule({
  id: 'cloudinit-wrong-value',
  severity: 'error',
  summary:
    'A value has a type or a spelling with which cloud-init fails or does something else, such as ' +
    '`permissions: 644`, or `- echo Status: done` in `runcmd`.',
});
const DOUBTFUL_VALUE = defineRule({
  id: 'cloudinit-doubtful-value',
  severity: 'warning',
  summary: 'A value is not of the documented kind, although cloud-init may cope, such as `packages: nginx`.',
});
export const MISSING_KEY = defineRule({
  id: 'cloudinit-missing-key',
  severity: 'error',
  summary: "A key that cloud-init needs is missing, such as a user's `name`, or `version` in network data.",
});
export const UNKNOWN_KEY = defineRule({
  id: 'cloudinit-unknown-key',
  severity: 'warning',
  summary: 'cloud-init has no such key in that place, and would ignore it. A newer release may have it.',
});
const DEPRECATED_KEY = defineRule({
  id: 'cloudinit-deprecated-key',
  severity: 'warning',
  summary: 'A key still works, and current releases of cloud-init warn of its removal.',
});

const MAX_PROBLEMS_PER_RULE = 25;

export interface Problem {
  readonly rule: Rule;
  readonly offset: number;
  /** Such as `users[0].name`. */
  readonly path: string;
  readonly message: string;
  readonly remedy: string;
}

/** `isFragment` says that other documents are merged with this one, and may add keys to its mappings. */
export function checkShape(root: YamlNode, table: MappingShape, path = '', isFragment = false): Problem[] {
  const walk = new Walk(table, isFragment);
  walk.check(root, table, path);
  return walk.problems;
}

/** The known key that `key` is a slip for. */
function keyMeantBy(key: string, known: Iterable<string>): string | undefined {
  return closestMatch(key.replace(/(?<=[a-z\d])(?=[A-Z])/g, '_'), known);
}

/** A slip such as `{passwd:text}` makes a value, which may be secret, part of its key. */
function withoutValue(key: string): string {
  return key.replace(/([:=\s]).+/s, '$1...');
}

class Walk {
  readonly problems: Problem[] = [];
  private readonly counts = new Map<Rule, number>();
  /** Aliases can put one node in very many places. */
  private readonly checked = new Map<YamlNode, Set<Shape>>();

  constructor(
    private readonly table: MappingShape,
    private readonly isFragment: boolean,
  ) {}

  check(node: YamlNode, shape: Shape, path: string): void {
    if (node.kind === 'unknown' || shape.kind === 'anything' || this.wasChecked(node, shape)) return;
    const options = optionsOf(shape);
    for (const option of options) {
      if (node.kind === 'list' && option.kind === 'list') {
        return node.items.forEach((item, index) => this.check(item, option.item, `${path}[${index}]`));
      }
      if (node.kind === 'mapping' && option.kind === 'mapping') return this.checkMapping(node, option, path);
      if (node.kind === 'mapping' && option.kind === 'typed') return this.checkTyped(node, option, path);
    }
    const mismatches = options.map((option) => mismatchWith(node, option));
    if (!mismatches.every((mismatch) => mismatch !== undefined)) return;
    const closest = mismatches.find((each) => each.isTolerated) ?? mismatches.find((each) => each.remedy);
    this.reportMismatch(node, shape, path, closest ?? mismatches[0]!);
  }

  private checkMapping(node: NodeOf<'mapping'>, shape: MappingShape, path: string, ownKey?: string): void {
    for (const [key, { offset, value }] of node.entries) {
      if (key === ownKey) continue;
      const at = path ? `${path}.${withoutValue(key)}` : withoutValue(key);
      const successor = shape.deprecated.get(key);
      if (successor !== undefined) {
        const remedy = successor ? `Use "${successor}".` : "Set it in the image's own configuration.";
        this.report(DEPRECATED_KEY, offset, at, `${at} is deprecated`, () => remedy);
      }
      const valueShape = shape.keys.get(key) ?? shape.keys.get(successor ?? '') ?? shape.others;
      if (valueShape) this.check(value, valueShape, at);
      else
        this.report(UNKNOWN_KEY, offset, at, `cloud-init has no key ${at}`, () => this.adviceOn(key, shape));
    }

    // A merge joins mappings key by key, and never the items of a list.
    if (node.hasUnknownKeys || (this.isFragment && !path.includes('['))) return;
    for (const names of shape.required.filter((each) => !each.some((name) => node.entries.has(name)))) {
      const wanted = names.map((name) => `"${name}"`).join(' or ');
      const remedy = path.endsWith(']') ? 'Add it. Each "-" starts another entry.' : 'Add it.';
      this.report(MISSING_KEY, node.offset, path, `${path || 'The document'} needs ${wanted}`, () => remedy);
    }
  }

  private checkTyped(node: NodeOf<'mapping'>, shape: TypedShape, path: string): void {
    const { variants, synonyms, defaultType } = shape;
    const type = memberOf(node, 'type');
    const isUnknown = type
      ? type.kind === 'unknown' || (type.kind === 'text' && type.text === undefined)
      : node.hasUnknownKeys;
    if (isUnknown) return;
    const name = (type ? textOf(type) : defaultType) ?? '';
    const variant = variants.get(name);
    if (variant) return this.checkMapping(node, variant, path, 'type');
    const types = `one of ${[...variants.keys()].join(', ')}`;
    if (!type)
      return this.report(
        MISSING_KEY,
        node.offset,
        path,
        `${path} needs "type"`,
        () => `Add it, as ${types}.`,
      );
    this.report(WRONG_VALUE, type.offset, `${path}.type`, `${path}.type takes ${types}`, () => {
      const meant = synonyms.get(name) ?? closestMatch(name, variants.keys());
      return meant ? `Did you mean "${meant}"?` : 'Choose one of them.';
    });
  }

  private reportMismatch(node: YamlNode, shape: Shape, path: string, mismatch: Mismatch): void {
    const wanted = describeShape(shape);
    const found = node.kind === 'text' ? 'text' : `a ${node.kind}`;
    // A word that is not among the choices is text too, so its kind would explain nothing.
    const isChoice = optionsOf(shape).some(({ kind }) => kind === 'choice');
    let problem = `takes ${wanted}`;
    if (node.kind === 'null') problem = `is empty, and ${problem}`;
    else if (!isChoice) problem += `, not ${found}`;
    const remedy = mismatch.remedy ?? remedyFor(node, wanted);
    const rule = mismatch.isTolerated ? DOUBTFUL_VALUE : WRONG_VALUE;
    this.report(rule, node.offset, path, `${path} ${mismatch.problem ?? problem}`, () => remedy);
  }

  private adviceOn(key: string, shape: MappingShape): string {
    const advice = shape.advice.get(key);
    if (advice) return advice;
    const meant = keyMeantBy(key, shape.keys.keys());
    if (meant) return `Did you mean "${meant}"?`;
    if (this.table.keys.has(key)) return 'It belongs at the top level. Check the indentation.';
    return "Remove it, or suppress this finding if your guest's cloud-init knows the key.";
  }

  /** The remedy is worked out only for a problem that is kept, since the search for a similar key is slow. */
  private report(rule: Rule, offset: number, path: string, message: string, remedy: () => string): void {
    const count = this.counts.get(rule) ?? 0;
    this.counts.set(rule, count + 1);
    if (count < MAX_PROBLEMS_PER_RULE) this.problems.push({ rule, offset, path, message, remedy: remedy() });
  }

  private wasChecked(node: YamlNode, shape: Shape): boolean {
    const shapes = this.checked.get(node) ?? new Set();
    if (shapes.has(shape)) return true;
    this.checked.set(node, shapes.add(shape));
    return false;
  }
}

function optionsOf(shape: Shape): Shape[] {
  return shape.kind === 'either' ? shape.options : [shape];
}

/** For a node that is not the list or the mapping that `shape` may be. */
function mismatchWith(node: YamlNode, shape: Shape): Mismatch | undefined {
  switch (shape.kind) {
    case 'anything':
      return undefined;
    case 'list':
      return { isTolerated: node.kind === 'null' || (shape.toleratesOne === true && node.kind === 'text') };
    case 'mapping':
    case 'typed':
    case 'either':
      return { isTolerated: node.kind === 'null' };
    default:
      return mismatchOf(node, shape);
  }
}

function remedyFor(node: YamlNode, wanted: string): string {
  if (node.kind === 'null') return 'Give it a value, or remove it. A "#" without quotes starts a comment.';
  if (wanted === 'a list') return 'Put "- " before each item, or the items in [brackets].';
  if (node.kind === 'mapping' && wanted.startsWith('text')) {
    return 'A colon before a space, or a leading "{", makes a mapping. Put the whole text in quotes.';
  }
  return `Give it ${wanted}.`;
}
