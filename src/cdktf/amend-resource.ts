/** Adds meta-arguments to a resource that the user has declared. */
import { TerraformResource } from 'cdktf';
import { resolveTokens } from './hcl-output';
import { Body, bodyIn } from './nested-block';

/** In Terraform's JSON syntax. Lists are added to the user's, and the user's other values win. */
export interface Amendment {
  readonly depends_on?: string[];
  readonly lifecycle?: Body;
}

/** A resource's content, as synth would write it without one amendment. */
export interface Unamended {
  /** In Terraform's JSON syntax, with tokens resolved. */
  body(): Body;
  /** The same as generated bindings describe it to cdktf's HCL writer, which tells lists, sets and maps apart. */
  shapes(): Body;
}

/**
 * Asks `amendment` whenever the resource is written. It patches the output, because the user's settings
 * may come from options, overrides or aspects, and only the output has them all.
 */
export function amendResource(resource: TerraformResource, amendment: (body: Body) => Amendment): Unamended {
  const toJson = resource.toTerraform.bind(resource);
  const toHcl = resource.toHclTerraform.bind(resource);
  const body = () => resolveTokens(resource, bodyIn(toJson(), resource) ?? {});
  const amended = (fragment: object, format: (changes: Body) => Body) => {
    const users = body();
    Object.assign(bodyIn(fragment, resource) ?? {}, format(merged(users, amendment(users))));
    return fragment;
  };
  resource.toTerraform = () => amended(toJson(), (changes) => changes);
  resource.toHclTerraform = () => amended(toHcl(), forHclWriter);
  return { body, shapes: () => bodyIn(toHcl(), resource) ?? {} };
}

function merged(body: Body, { depends_on, lifecycle }: Amendment): Body {
  const usersLifecycle = (body.lifecycle ?? {}) as Body;
  const settings = Object.entries(lifecycle ?? {}).map(([key, ours]) => [
    key,
    both(usersLifecycle[key], ours),
  ]);
  return {
    ...(depends_on && { depends_on: both(body.depends_on, depends_on) }),
    ...(lifecycle && { lifecycle: { ...usersLifecycle, ...Object.fromEntries(settings) } }),
  };
}

function both(users: unknown, ours: unknown): unknown {
  if (!Array.isArray(ours) || users === 'all') return users ?? ours;
  return [...new Set([...[users ?? []].flat(), ...ours])];
}

/** cdktf's HCL writer quotes addresses and writes conditions as arguments, unless it is told their kinds. */
function forHclWriter({ depends_on, lifecycle }: Body): Body {
  const bare = (value: unknown) => ({
    type: 'reference',
    value: Array.isArray(value)
      ? `[${value.map((item) => item.replace(/^\$\{(.*)\}$/, '$1')).join(', ')}]`
      : value,
  });
  const members = Object.entries(lifecycle ?? {})
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [
      key,
      key.endsWith('condition') ? { isBlock: true, type: 'list', value } : bare(value),
    ]);
  return {
    ...(depends_on !== undefined && { depends_on: bare(depends_on) }),
    ...(lifecycle !== undefined && { lifecycle: { isBlock: true, value: Object.fromEntries(members) } }),
  };
}
