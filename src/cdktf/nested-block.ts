/** Sets arguments in a nested block of a resource that the user has declared, whatever its bindings call them. */
import { TerraformResource } from 'cdktf';
import { isObject } from '../common/is-object';

export type Body = Record<string, unknown>;

export interface BlockChange {
  /** Which of the blocks of that type changes. The one after the last is added. */
  readonly index: number;
  readonly texts: Record<string, string>;
}

/** A resource's content in Terraform's JSON syntax, with overrides applied and tokens unresolved. */
export function bodyOf(resource: TerraformResource): Body {
  return bodyIn(resource.toTerraform(), resource) ?? {};
}

/** JSON gives one block as it is, and several as a list. A token that stands for blocks gives none. */
export function blocksOf(value: unknown): Body[] {
  return [value].flat().filter(isObject);
}

/** Asks `change` whenever the resource is written, since options, overrides and aspects may all add blocks. */
export function changeNestedBlock(
  resource: TerraformResource,
  type: string,
  change: (body: Body) => BlockChange,
): void {
  const toJson = resource.toTerraform.bind(resource);
  const toHcl = resource.toHclTerraform.bind(resource);

  resource.toTerraform = () => {
    const fragment = toJson();
    const body = bodyIn(fragment, resource);
    if (!body) return fragment;
    const { index, texts } = change(body);
    body[type] = withArguments(body[type], index, texts);
    return fragment;
  };

  // cdktf's HCL writer takes every value with a description of its kind.
  resource.toHclTerraform = () => {
    const fragment = toHcl();
    const body = bodyIn(fragment, resource);
    if (!body) return fragment;
    const { index, texts } = change(bodyIn(toJson(), resource)!);
    const described = Object.entries(texts).map(([name, value]) => [
      name,
      { type: 'simple', storageClassType: 'string', value },
    ]);
    const present = body[type];
    const blocks = isObject(present) && 'value' in present ? present.value : present;
    body[type] = {
      isBlock: true,
      type: 'list',
      value: withArguments(blocks, index, Object.fromEntries(described)),
    };
    return fragment;
  };
}

function withArguments(present: unknown, index: number, added: Body): Body[] {
  const blocks = blocksOf(present);
  blocks[index] = { ...blocks[index], ...added };
  return blocks;
}

/** The resource's own part of what `toTerraform` or `toHclTerraform` gives. */
export function bodyIn(
  fragment: { resource?: Record<string, Record<string, Body>> },
  resource: TerraformResource,
): Body | undefined {
  return fragment.resource?.[resource.terraformResourceType]?.[resource.friendlyUniqueId];
}
