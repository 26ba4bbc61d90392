import { RuleFinding } from '../../common/finding';
import { isObject } from '../../common/is-object';

/** A block in Terraform's JSON syntax. */
export type Body = Readonly<Record<string, unknown>>;

/** Reads the values of one resource instance. A part that only Terraform knows becomes a stand-in: see unknowns.ts. */
export interface StackReader {
  readonly name: string;
  readonly config: Body;
  value(json: unknown): unknown;
  /** Empty if the value is unset. */
  text(json: unknown): string;
  /** A list that only Terraform knows gives one stand-in. */
  list(json: unknown): string[];
  /** The blocks named `key`, dynamic ones included. Blocks that only Terraform knows give one stand-in. */
  blocks(body: Body, key: string): unknown[];
  unknown(expression: string): string;
  /** A text for a message, with its expressions put back. */
  show(text: string): string;
  /** A file as Terraform would find it, if it is there at synth. */
  readFile(path: string): Buffer | undefined;
}

export interface Resource {
  readonly stack: StackReader;
  readonly type: string;
  readonly name: string;
  readonly body: Body;
  /** Whether it stands for instances of which only Terraform knows the number. */
  readonly isRepeated?: boolean;
}

export type Report = (resource: Resource, found: RuleFinding) => void;

export function isTemplate(json: unknown): json is string {
  return typeof json === 'string' && (json.includes('${') || json.includes('%{'));
}

export function repeats({ count, for_each }: Body): boolean {
  return count !== undefined || for_each !== undefined;
}

export function firstBlock({ stack }: Resource, body: Body, key: string): Body | undefined {
  return stack.blocks(body, key).find(isObject);
}

export function addressOf({ type, name }: Resource): string {
  return `${type}.${name}`;
}

export function isGuest({ type }: Resource): boolean {
  return ['vm', 'container'].includes(kindOf(type));
}

export function guestIdOf(guest: Resource): string {
  return guest.stack.text(guest.body.vm_id) || guest.stack.unknown(`${addressOf(guest)}.vm_id`);
}

/** The number in an id such as `vm:100`. */
export function haGuestId(resourceId: string): string {
  return resourceId.replace(/^(vm|ct):/, '');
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
