import { didYouMean } from '../../common/did-you-mean';
import { UserError } from '../../common/errors';
import { CONTENT_TYPES, STORAGE_TYPES } from '../storage-types';
import { Datastore, datastoreFrom, datastoreIdProblem, DatastoreSettings } from './datastore';

/** An inventory from code. What Proxmox would silently drop is a slip here, and is refused. */
export function declaredInventory(declared: readonly DatastoreSettings[]): Datastore[] {
  if (declared.length === 0) throw new UserError('An inventory needs at least one datastore.');
  const ids = new Set<string>();
  return declared.map((settings) => {
    const { id, type, content = [] } = settings;
    const problem = datastoreIdProblem(id ?? '') ?? (ids.has(id) ? `"${id}" is listed twice` : undefined);
    if (problem) throw new UserError(`${problem}.`);
    ids.add(id);
    const holds = STORAGE_TYPES.get(type)?.holds ?? CONTENT_TYPES;
    const stray = content.find((name) => !holds.includes(name));
    if (stray !== undefined) {
      throw new UserError(
        `The datastore "${id}" cannot hold "${stray}".${didYouMean(stray, holds)} ` +
          `Storage of type ${type} holds ${holds.join(', ')}.`,
      );
    }
    return datastoreFrom(settings);
  });
}
