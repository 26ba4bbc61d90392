import { HclError } from '../../hcl/error';
import { literalValue } from '../../hcl/literal';
import { parseJson } from '../../hcl/parse';
import { Expression } from '../../hcl/syntax';
import { Datastore, datastoreFrom, datastoreIdProblem, malformed, parseFlag, splitList } from './datastore';

const VERSION = 1;

type Path = Array<string | number>;
type Refuse = (path: Path, problem: string) => never;

/** Reads a reply of the API, the output of `pvesh`, or what `formatInventory` wrote. */
export function parseInventoryJson(text: string, file: string): Datastore[] {
  const tree = parseWithLines(text, file);
  const refuse: Refuse = (path, problem) => {
    throw malformed(file, lineOf(tree, path), problem);
  };
  const root = literalValue(tree) as { version?: unknown; datastores?: unknown; data?: unknown } | null;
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

function parseWithLines(text: string, file: string): Expression {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof HclError)) throw error;
    throw malformed(file, error.line, `this is not valid JSON. ${error.problem.replace(/\.$/, '')}`);
  }
}

/** The line of the value at `path`, or of the last value on the way to it. */
function lineOf(node: Expression, [step, ...rest]: Path): number {
  let inner: Expression | undefined;
  if (node.kind === 'tuple') inner = node.items[Number(step)];
  if (node.kind === 'object') inner = node.entries.find(({ key }) => literalValue(key) === step)?.value;
  return inner ? lineOf(inner, rest) : node.line;
}
