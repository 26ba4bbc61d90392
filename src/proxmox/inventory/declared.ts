import { didYouMean } from '../../common/did-you-mean';
import { UserError } from '../../common/errors';
import { CONTENT_TYPES, STORAGE_TYPES } from '../storage-types';
import { Datastore, datastoreFrom, datastoreIdProblem, DatastoreSettings } from './datastore';

interface Declared extends Omit<DatastoreSettings, 'id' | 'type'> {
  readonly datastoreId: string;
  readonly storageType?: string;
}

const EXAMPLE = "{ datastoreId: 'local', content: ['iso', 'snippets'] }";

const isText = (value: unknown) => typeof value === 'string';
const TEXT = { accepts: isText, described: 'text' };
const NAMES = {
  accepts: (value: unknown) => Array.isArray(value) && value.every(isText),
  described: 'a list of names',
};
const FLAG = { accepts: (value: unknown) => typeof value === 'boolean', described: 'true or false' };
const OPTIONS = new Map(
  Object.entries({
    datastoreId: TEXT,
    storageType: TEXT,
    content: NAMES,
    nodes: NAMES,
    shared: FLAG,
    disabled: FLAG,
  }),
);

/** An inventory from code. What Proxmox would silently drop is a slip here, and is refused. */
export function declaredInventory(declared: readonly Declared[]): Datastore[] {
  if (!Array.isArray(declared) || declared.length === 0) {
    throw wrong(`It needs a list of at least one datastore, such as [${EXAMPLE}].`);
  }
  const ids = new Set<string>();
  return declared.map((options: Declared) => {
    checkTypes(options);
    const { datastoreId: id, storageType: type = 'dir', ...settings } = options;
    const problem = datastoreIdProblem(id) ?? (ids.has(id) ? `"${id}" is listed twice` : undefined);
    if (problem) throw wrong(`${problem}.`);
    ids.add(id);
    const holds = STORAGE_TYPES.get(type)?.holds ?? CONTENT_TYPES;
    const stray = settings.content?.find((name) => !holds.includes(name));
    if (stray !== undefined) {
      throw wrong(
        `The datastore "${id}" cannot hold "${stray}".${didYouMean(stray, holds)} ` +
          `Storage of type ${type} holds ${holds.join(', ')}.`,
      );
    }
    return datastoreFrom({ id, type, ...settings });
  });
}

function checkTypes(options: Declared): void {
  if (!isText(options?.datastoreId)) throw wrong(`Each datastore needs a datastoreId, as in ${EXAMPLE}.`);
  for (const [name, value] of Object.entries(options)) {
    const type = OPTIONS.get(name);
    const where = `The datastore "${options.datastoreId}"`;
    if (!type)
      throw wrong(`${where} has no option "${name}". The options are ${[...OPTIONS.keys()].join(', ')}.`);
    if (value !== undefined && !type.accepts(value))
      throw wrong(`${where} needs ${type.described} as ${name}.`);
  }
}

function wrong(problem: string): UserError {
  return new UserError(`Inventory.of: ${problem}`);
}
