import { isObject } from '../../common/is-object';
import { addressOf, referencesIn, templatesIn } from './expressions';

/** A part of a stack in Terraform's JSON syntax, with tokens resolved. */
export type Fragment = Record<string, unknown>;

/** One end of a `moved` block. `key` is empty, or picks an instance as in `["a"]`. */
export interface MoveEnd {
  readonly resource: string;
  readonly key: string;
}

export interface Move {
  readonly from: MoveEnd;
  readonly to: MoveEnd;
}

/** What stands before a block's labels in its address, and how many labels it has. */
const BLOCK_KINDS = {
  resource: { prefix: [], labels: 2 },
  data: { prefix: ['data'], labels: 2 },
  ephemeral: { prefix: ['ephemeral'], labels: 2 },
  module: { prefix: ['module'], labels: 1 },
  locals: { prefix: ['local'], labels: 1 },
  provider: { prefix: ['provider'], labels: 1 },
};
/** The roots of what passes on the dependencies of others, and has no lifecycle of its own. */
const GO_BETWEENS = ['local', 'data', 'ephemeral', 'provider'];

/** What refers to what in a stack. */
export class StackGraph {
  private readonly bodies = new Map<string, unknown[]>();
  private readonly moves: Move[] = [];

  constructor(fragments: Fragment[]) {
    for (const fragment of fragments) {
      for (const [kind, { prefix, labels }] of Object.entries(BLOCK_KINDS))
        this.collect(prefix, labels, fragment[kind]);
      for (const moved of [fragment.moved].flat().filter(isObject)) {
        this.moves.push({ from: moveEnd(moved.from), to: moveEnd(moved.to) });
      }
    }
  }

  /** Whether any of these blocks depends on a resource or a module, directly or not. */
  dependOnResources(addresses: string[]): boolean {
    return this.includeResources(addresses.flatMap((address) => this.dependenciesOf(address)));
  }

  /** The same for blocks that are not in the graph. */
  bodiesDependOnResources(bodies: unknown[]): boolean {
    return this.includeResources(dependenciesIn(bodies));
  }

  /** The resources and modules that have `address` in their `depends_on`. */
  dependantsOf(address: string): string[] {
    return [...this.bodies]
      .filter(([candidate]) => !GO_BETWEENS.includes(candidate.split('.')[0]!))
      .filter(([, bodies]) =>
        bodies.filter(isObject).some((body) => addressesIn(body.depends_on).includes(address)),
      )
      .map(([candidate]) => candidate);
  }

  /** The moves between resources of this module that lead to `address`, in one step or several. */
  movesTo(address: string): Move[] {
    const local = this.moves.filter(({ from }) => !from.resource.startsWith('module.'));
    const earlier = new Set([address]);
    for (const resource of earlier) {
      for (const { from, to } of local) if (to.resource === resource) earlier.add(from.resource);
    }
    return local.filter(({ to }) => earlier.has(to.resource));
  }

  private collect(names: string[], labels: number, content: unknown): void {
    if (labels === 0) {
      const address = names.join('.');
      this.bodies.set(address, [...(this.bodies.get(address) ?? []), content]);
    } else if (isObject(content)) {
      for (const [label, inner] of Object.entries(content))
        this.collect([...names, label], labels - 1, inner);
    }
  }

  private includeResources(addresses: string[]): boolean {
    const reached = new Set(addresses);
    for (const address of reached) {
      const [root = ''] = address.split('.');
      // The type of a resource has an underscore, and `var`, `each`, `path` and their like have none.
      if (root === 'module' || root.includes('_')) return true;
      if (!GO_BETWEENS.includes(root)) continue;
      // What a hand-written file declares may depend on anything.
      if (root !== 'provider' && !this.bodies.has(address)) return true;
      for (const needed of this.dependenciesOf(address)) reached.add(needed);
    }
    return false;
  }

  private dependenciesOf(address: string): string[] {
    const type = address.split('.').at(-2) ?? '';
    const provider = type.includes('_') ? [`provider.${type.split('_')[0]}`] : [];
    return [...dependenciesIn(this.bodies.get(address) ?? []), ...provider];
  }
}

function dependenciesIn(bodies: unknown[]): string[] {
  const named = bodies
    .filter(isObject)
    .flatMap(({ depends_on, lifecycle }) => [
      ...addressesIn(depends_on),
      ...addressesIn(isObject(lifecycle) ? lifecycle.replace_triggered_by : undefined),
    ]);
  return [...referencesIn(templatesIn(bodies)).map(addressOf), ...named];
}

/** The blocks in a list of references, which may be bare or interpolated. */
function addressesIn(list: unknown): string[] {
  const templates = [list ?? []].flat().map((item) => (String(item).startsWith('${') ? item : `\${${item}}`));
  return referencesIn(templatesIn(templates)).map(addressOf);
}

function moveEnd(address: unknown): MoveEnd {
  const [resource = ''] = String(address).split('[');
  return { resource, key: String(address).slice(resource.length) };
}
