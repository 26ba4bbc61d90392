import * as fs from 'node:fs';
import { errorMessage, UserError } from '../../common/errors';
import { Datastore } from './datastore';
import { parseInventoryJson } from './json';
import { parseStorageCfg } from './storage-cfg';

const MAX_BYTES = 4 * 1024 * 1024;

export const EMPTY_LIST_ADVICE =
  'Proxmox leaves out, without an error, each datastore on which the caller has neither Datastore.Audit ' +
  'nor Datastore.AllocateSpace, and a new API token has no privileges of its own.';

export function readInventory(file: string): Datastore[] {
  let bytes: Buffer | undefined;
  try {
    if (fs.statSync(file).size <= MAX_BYTES) bytes = fs.readFileSync(file);
  } catch (error) {
    throw new UserError(`Cannot read the inventory ${file}: ${errorMessage(error)}`);
  }
  if (!bytes) throw new UserError(`${file} is too large for an inventory, which has at most 4 MiB.`);
  return parseInventory(new TextDecoder().decode(bytes), file);
}

function parseInventory(text: string, file: string): Datastore[] {
  if (text.includes('\0')) {
    throw new UserError(`${file}:1: this is not UTF-8 text. If it is UTF-16, save it as UTF-8.`);
  }
  if (!text.trim()) throw new UserError(`The inventory ${file} is empty.`);
  const isJson = /^\s*[[{]|"storage"\s*:/.test(text);
  const datastores = isJson ? parseInventoryJson(text, file) : parseStorageCfg(text, file);
  if (datastores.length === 0) throw new UserError(`${file} lists no datastore. ${EMPTY_LIST_ADVICE}`);
  return datastores;
}
