import { errorMessage, UserError } from '../../common/errors';
import { lineAt } from '../line-at';
import { Datastore, datastoreFrom, datastoreIdProblem, malformed, parseFlag, splitList } from './datastore';

const VERSION = 1;

type Path = Array<string | number>;
type Refuse = (path: Path, problem: string) => never;

/** Reads a reply of the API, the output of `pvesh`, or what `formatInventory` wrote. */
export function parseInventoryJson(text: string, source: string): Datastore[] {
  const refuse: Refuse = (path, problem) => {
    throw malformed(source, lineOf(text, path), problem);
  };
  const root = parseJson(text, source) as { version?: unknown; datastores?: unknown; data?: unknown } | null;
  const isOurs = root?.version !== undefined || root?.datastores !== undefined;
  if (isOurs && root.version !== VERSION) {
    refuse(
      ['version'],
      `this release reads inventories of version ${VERSION}, not ${JSON.stringify(root.version)}. ` +
        'Upgrade cdktf-groundwork, or run "groundwork datastores" again',
    );
  }
  const path = Array.isArray(root) ? [] : [isOurs ? 'datastores' : 'data'];
  const entries = Array.isArray(root) ? root : isOurs ? root.datastores : root?.data;
  if (!Array.isArray(entries)) return refuse(path, 'expected a list of datastores');
  const ids = new Set<string>();
  return entries.map((entry, index) => {
    const datastore = toDatastore(entry ?? {}, (at, problem) => refuse([...path, index, ...at], problem));
    if (ids.has(datastore.id)) {
      refuse([...path, index], `"${datastore.id}" is listed twice. Use the list of "pvesh get /storage"`);
    }
    ids.add(datastore.id);
    return datastore;
  });
}

/** Keeps only what the checks need, in a fixed order, so the file has no secret and changes seldom. */
export function formatInventory(datastores: readonly Datastore[]): string {
  const sorted = (list?: readonly string[]) => list && [...list].sort().join(',');
  const entries = [...datastores]
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map(({ id, type, content, nodes, disabled, shared }) => ({
      storage: id,
      type,
      content: sorted(content),
      nodes: sorted(nodes),
      shared,
      disable: disabled || undefined,
    }));
  return `${JSON.stringify({ version: VERSION, datastores: entries }, null, 2)}\n`;
}

function toDatastore(entry: Record<string, unknown>, refuse: Refuse): Datastore {
  const { storage: id, type } = entry;
  if (typeof id !== 'string' || typeof type !== 'string') {
    return refuse([], 'a datastore needs the strings "storage" and "type"');
  }
  const idProblem = datastoreIdProblem(id);
  if (idProblem) refuse(['storage'], idProblem);
  const list = (key: string) => {
    const value = entry[key] ?? undefined;
    if (value === undefined) return undefined;
    const names = [value].flat();
    if (names.every((name) => typeof name === 'string')) return names.flatMap(splitList);
    return refuse([key], `"${key}" of "${id}" must be a list of names`);
  };
  const flag = (key: string) => {
    if ((entry[key] ?? undefined) === undefined) return undefined;
    return parseFlag(entry[key]) ?? refuse([key], `"${key}" of "${id}" must be 0 or 1`);
  };
  return datastoreFrom({
    id,
    type,
    content: list('content'),
    nodes: list('nodes'),
    disabled: flag('disable') || flag('enabled') === false,
    shared: flag('shared'),
  });
}

function parseJson(text: string, source: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw syntaxError(text, source, errorMessage(error));
  }
}

/** V8 often names no position and quotes the text instead, so the place is found by bisection. */
function syntaxError(text: string, source: string, message: string): UserError {
  const isUnfinished = (start: string) => {
    try {
      JSON.parse(start);
      return true;
    } catch (error) {
      const position = /at position (\d+)/.exec(errorMessage(error))?.[1];
      return position ? Number(position) >= start.length : /end of JSON/.test(errorMessage(error));
    }
  };
  let good = 0;
  let bad = text.trimEnd().length;
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (isUnfinished(text.slice(0, middle))) good = middle;
    else bad = middle;
  }
  const problem = message.replace(/(, (\.\.\.)?"|( in JSON)? at position ).*/s, '');
  return malformed(source, lineAt(text, good), `this is not valid JSON (${problem})`);
}

/** JSON is YAML, whose parser keeps positions. */
function lineOf(text: string, path: Path): number {
  const { parseDocument, isNode } = require('yaml') as typeof import('yaml');
  const node = parseDocument(text, { uniqueKeys: false }).getIn(path, true);
  return lineAt(text, (isNode(node) && node.range?.[0]) || 0);
}
