import { RuleFinding } from '../../common/finding';

/** A block in Terraform's JSON syntax. */
export type Body = Readonly<Record<string, unknown>>;

/** How a resource's values are read in its stack. `Configuration` implements and explains it. */
export interface StackReader {
  readonly name: string;
  readonly config: Body;
  text(value: unknown): string;
  list(value: unknown): string[];
  blocks(body: Body, key: string): unknown[];
  unknown(source: string): string;
  show(text: string): string;
}

export interface Resource {
  readonly stack: StackReader;
  readonly type: string;
  readonly name: string;
  readonly body: Body;
}

export type Report = (resource: Resource, found: RuleFinding) => void;

export function isBody(value: unknown): value is Body {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** JSON gives one block as it is, and several as a list. This is much faster than `flat`. */
export function asList(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return value === undefined || value === null ? [] : [value];
}

/** bpg gave most types a shorter name. Its `proxmox_vm` is not the short name of `…_vm`, but of `…_vm2`. */
export function kindOf(type: string): string {
  if (type === 'proxmox_vm') return 'vm2';
  return /^proxmox_(?:virtual_environment_)?(.*)/.exec(type)?.[1] ?? '';
}

/** The construct's path, which cdktf leaves in each block, or else the address. */
export function describe({ stack, type, name, body }: Resource): string {
  const path = (body['//'] as { metadata?: { path?: string } } | undefined)?.metadata?.path;
  return path ?? `${stack.name}/${type}.${name}`;
}

export function listOf(names: readonly string[]): string {
  return names.map((name) => `"${name}"`).join(', ');
}
