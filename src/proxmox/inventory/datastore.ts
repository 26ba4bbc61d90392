import { UserError } from '../../common/errors';
import { STORAGE_TYPES } from '../storage-types';

/** One entry of a cluster's storage configuration. */
export interface Datastore {
  readonly id: string;
  readonly type: string;
  /** Absent where it cannot be known, as for a third-party type without a `content` line. */
  readonly content?: readonly string[];
  /** Absent for every node. */
  readonly nodes?: readonly string[];
  readonly disabled: boolean;
  /** Absent where it cannot be known. */
  readonly shared?: boolean;
}

export type DatastoreSettings = Pick<Datastore, 'id' | 'type'> & Partial<Datastore>;

/** Fills in and drops what Proxmox does when it reads its configuration. */
export function datastoreFrom({ id, type, content, nodes, disabled, shared }: DatastoreSettings): Datastore {
  const known = STORAGE_TYPES.get(type);
  const isHeld = (name: string) => (known ? known.holds.includes(name) : name !== 'none');
  return {
    id,
    type,
    content: content ? [...new Set(content)].filter(isHeld) : known?.defaultContent,
    nodes: nodes?.length && id !== 'local' ? nodes : undefined,
    disabled: disabled ?? false,
    shared: known ? known.alwaysShared || (shared ?? false) : shared,
  };
}

export function datastoreIdProblem(id: string): string | undefined {
  if (/^[a-z][\w.-]*[a-z\d]$/i.test(id)) return undefined;
  return `"${id}" is not a datastore id, which starts with a letter, ends with a letter or digit, and has only "-", "_" and "." besides`;
}

export function splitList(list: string): string[] {
  return list.split(/[\s,;]+/).filter(Boolean);
}

/** A boolean as Proxmox writes it, or nothing for any other value. */
export function parseFlag(value: unknown): boolean | undefined {
  if (/^(1|on|yes|true)$/i.test(String(value))) return true;
  return /^(0|off|no|false)$/i.test(String(value)) ? false : undefined;
}

export function malformed(file: string, line: number, problem: string): UserError {
  return new UserError(`${file}:${line}: ${problem}.`);
}
