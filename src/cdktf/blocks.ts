import { TerraformElement, TerraformMetaArguments, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { isObject } from '../common/is-object';
import { writeExactHcl } from './hcl-output';
import { overridesOf } from './private-fields';

/** A block's content in Terraform's JSON syntax. It is asked for at synth, possibly several times. */
export type BlockBody = () => Record<string, unknown>;

/** A resource without generated bindings. It needs no provider construct; see `requireProvider`. */
export class PlainResource extends TerraformResource {
  constructor(
    scope: Construct,
    id: string,
    terraformResourceType: string,
    private readonly body: BlockBody,
    nestedBlocks: string[] = [],
    meta: TerraformMetaArguments = {},
  ) {
    super(scope, id, { ...meta, terraformResourceType });
    writeExactHcl(this, nestedBlocks);
  }

  /** The plain address, which `depends_on` and `replace_triggered_by` take. */
  get address(): string {
    return `${this.terraformResourceType}.${this.friendlyUniqueId}`;
  }

  override toTerraform(): unknown {
    const fragment = super.toTerraform();
    const named = fragment.resource?.[this.terraformResourceType];
    // Users' overrides and aspects win over the body.
    if (named) named[this.friendlyUniqueId] = merge(this.body(), named[this.friendlyUniqueId]);
    return fragment;
  }
}

/** A `data` or `ephemeral` block without generated bindings. */
export class PlainBlock extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly kind: 'data' | 'ephemeral',
    private readonly blockType: string,
    private readonly body: BlockBody,
  ) {
    super(scope, id, `${kind}.${blockType}`);
    writeExactHcl(this);
  }

  get address(): string {
    return `${this.kind}.${this.blockType}.${this.friendlyUniqueId}`;
  }

  override toTerraform(): unknown {
    const body = merge(this.body(), overridesOf(this));
    return { [this.kind]: { [this.blockType]: { [this.friendlyUniqueId]: body } } };
  }
}

/** A local value. Unlike cdktf's, it keeps its escapes under `synth --hcl`. */
export class PlainLocal extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly value: () => unknown,
  ) {
    super(scope, id, 'local');
    writeExactHcl(this);
  }

  get address(): string {
    return `local.${this.friendlyUniqueId}`;
  }

  override toTerraform(): unknown {
    return { locals: { [this.friendlyUniqueId]: this.value() } };
  }
}

/** `moved` blocks, as many as `moves` returns at synth. */
export class PlainMoves extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly moves: () => Array<{ from: string; to: string }>,
  ) {
    super(scope, id);
  }

  override toTerraform(): unknown {
    const moved = this.moves();
    return moved.length > 0 ? { moved } : {};
  }

  override toHclTerraform(): unknown {
    const bare = (value: string) => ({
      value,
      isBlock: false,
      type: 'simple',
      storageClassType: 'reference',
    });
    const moved = this.moves().map(({ from, to }) => ({ from: bare(from), to: bare(to) }));
    return moved.length > 0 ? { moved } : {};
  }
}

function merge(base: unknown, override: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(override)) return [...base, ...override];
  if (!isObject(base) || !isObject(override)) return override ?? base;
  const merged = { ...base };
  for (const [key, value] of Object.entries(override)) merged[key] = merge(base[key], value);
  return merged;
}
