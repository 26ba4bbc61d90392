import * as fs from 'node:fs';
import * as path from 'node:path';
import { isObject } from '../../common/is-object';
import { Expression } from '../../hcl/syntax';
import { placedFileOf } from './placed-files';
import { at, Definitions, parsedTemplate, Reader } from './reader';
import { addressOf, Body, guestIdOf, isGuest, kindOf, repeats, Resource } from './resource';
import { isKnown, Unknowns } from './unknowns';

const MAX_REFERENCE_DEPTH = 50;
const MAX_COUNT = 10_000;
const MAX_FILE_BYTES = 8 * 1024 * 1024;

export interface Stack {
  readonly name: string;
  readonly config: Body;
  /** Where Terraform will run. */
  readonly folder: string;
}

/** The stacks of an app, which refer to one another. */
export function configurationsOf(stacks: readonly Stack[]): Configuration[] {
  const unknowns = new Unknowns();
  const all: Configuration[] = [];
  for (const stack of stacks) all.push(new Configuration(stack, unknowns, all));
  return all;
}

/** A synthesized stack, which follows references to its locals and its Proxmox resources. */
export class Configuration implements Definitions {
  readonly name: string;
  readonly config: Body;
  /** Every resource block, once. */
  readonly blocks: Resource[];
  private readonly reader: Reader;
  private readonly instances = new Map<Body, Map<string, Resource> | undefined>();
  private readonly followed = new Map<string, unknown>();
  private readonly parsed = new Map<string, Expression | undefined>();
  private depth = 0;

  constructor(
    private readonly stack: Stack,
    readonly unknowns: Unknowns,
    private readonly app: readonly Configuration[],
  ) {
    this.name = stack.name;
    this.config = stack.config;
    this.reader = new Reader(this);
    this.blocks = Object.entries((this.config.resource ?? {}) as Record<string, Record<string, Body>>)
      .flatMap(([type, named]) =>
        Object.entries(named).map(([name, body]) => ({ stack: this.reader, type, name, body })),
      )
      .filter(({ body }) => isObject(body) && body.count !== 0);
  }

  /** The Proxmox resources. One whose `for_each` or `count` is known occurs once for each instance. */
  proxmoxResources(): Resource[] {
    return this.blocks
      .filter(({ type }) => kindOf(type))
      .flatMap((block) => {
        const instances = this.instancesOf(block);
        return instances ? [...instances.values()] : [{ ...block, isRepeated: repeats(block.body) }];
      });
  }

  lookUp(names: string[]): unknown {
    const [root = '', name = '', ...steps] = names;
    if (root === 'path') return name === 'module' || name === 'root' ? '.' : undefined;
    if (root === 'local') {
      const local = this.followOnce([root, name], () => this.reader.value(at(this.config, ['locals', name])));
      return at(local, steps);
    }
    if (root === 'data' && name === 'terraform_remote_state')
      return this.followOnce(names, () => this.crossStack(steps));
    // Other providers may rewrite what they are given.
    return kindOf(root) ? this.followOnce(names, () => this.attribute(root, name, steps)) : undefined;
  }

  parse(template: string): Expression | undefined {
    if (!this.parsed.has(template)) this.parsed.set(template, parsedTemplate(template));
    return this.parsed.get(template);
  }

  readFile(name: string): Buffer | undefined {
    const file = path.resolve(this.stack.folder, name);
    try {
      const stats = fs.statSync(file);
      return stats.isFile() && stats.size <= MAX_FILE_BYTES ? fs.readFileSync(file) : undefined;
    } catch {
      // It may be written before the apply, or lie on the machine that applies.
      return undefined;
    }
  }

  /** A reference that leads back to itself is not known. */
  private followOnce(names: string[], follow: () => unknown): unknown {
    const key = JSON.stringify(names);
    if (!this.followed.has(key) && this.depth < MAX_REFERENCE_DEPTH) {
      this.followed.set(key, undefined);
      this.depth++;
      this.followed.set(key, follow());
      this.depth--;
    }
    return this.followed.get(key);
  }

  private attribute(type: string, name: string, steps: string[]): unknown {
    const body = at(this.config, ['resource', type, name]);
    if (!isObject(body)) return undefined;
    const block = { stack: this.reader, type, name, body };
    const resource = repeats(body) ? this.instance(block, steps[0] ?? '') : block;
    const [first, ...rest] = repeats(body) ? steps.slice(1) : steps;
    if (!resource || first === undefined) return undefined;
    if (isGuest(resource) && (first === 'id' || first === 'vm_id')) return guestIdOf(resource);
    const file = first === 'id' || first === 'file_name' ? placedFileOf(resource) : undefined;
    if (file) return first === 'id' ? file.volume : file.fileName;
    return resource.stack.value(at(body, [first, ...rest]));
  }

  /** Without both a known key and known instances, it is the block, in which `each` and `count` are unknown. */
  private instance(block: Resource, key: string): Resource | undefined {
    const instances = isKnown(key) ? this.instancesOf(block) : undefined;
    return instances ? instances.get(key) : block;
  }

  private instancesOf(block: Resource): Map<string, Resource> | undefined {
    if (!this.instances.has(block.body)) {
      const members = this.followOnce([addressOf(block)], () => this.membersOf(block.body)) as
        Members | undefined;
      const instances = members?.map(([key, variables]): [string, Resource] => [
        key,
        { ...block, stack: this.reader.within(key, variables) },
      ]);
      this.instances.set(block.body, instances && new Map(instances));
    }
    return this.instances.get(block.body);
  }

  private membersOf({ for_each, count }: Body): Members | undefined {
    if (for_each !== undefined)
      return this.reader.members(for_each)?.map(([key, value]) => [key, { each: { key, value } }]);
    const length = this.reader.value(count);
    if (typeof length !== 'number' || length > MAX_COUNT) return undefined;
    return Array.from({ length }, (_, index) => [String(index), { count: { index } }]);
  }

  /** Follows the outputs that cdktf creates for a reference to another stack. */
  private crossStack([remoteState = '', , output = '', ...steps]: string[]): unknown {
    const simplified = (name: string) => name.replace(/[^\w-]/g, '');
    const origin = this.app.find(
      ({ name }) => remoteState === simplified(`cross-stack-reference-input-${name}`),
    );
    return at(origin?.reader.value(at(origin.config, ['output', output, 'value'])), steps);
  }
}

/** The key of each instance, with the variables that Terraform gives it. */
type Members = Array<[key: string, variables: Body]>;
