import { hash } from 'node:crypto';
import { ITerraformIterator, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { resolveTokens } from '../../cdktf/hcl-output';
import { forEachExpression } from '../../cdktf/private-fields';
import { StackFiles } from '../../cdktf/stack-files';
import { stateOf } from '../../cdktf/state';
import { ancestorsOf, Bytes, displayName, toBytes } from '../../sync/entry';
import { GeneratedEntry, Site } from '../../sync/job';
import { groupBy } from '../../sync/lists';
import { Neighbours } from '../../sync/neighbours';
import { readEntries } from '../../sync/source/snapshot';
import { Snapshot } from '../../sync/source/take-snapshot';
import { hasTokens, usesIterator } from './tokens';

/** What one sync puts on one host. */
export interface Delivery {
  readonly scope: Construct;
  readonly site: Site;
  readonly forEach?: ITerraformIterator;
  readonly snapshot: Snapshot;
  readonly generated: GeneratedEntry[];
  readonly hasReleases: boolean;
}

interface Demand {
  readonly isFolder: boolean;
  readonly mode?: number;
}

/** Fails synth if two syncs of one app would put a file at the same path of the same host. */
export function refuseConflicts(delivery: Delivery): void {
  const deliveries = deliveriesBeside(delivery);
  if (deliveries.push(delivery) > 1) return;
  // An App's own validations run only after the stacks have been written.
  delivery.scope.node.addValidation({ validate: () => (deliveries.length > 1 ? conflicts(deliveries) : []) });
}

/** Has synth list the delivery's neighbours, which may be declared after it. Returns the list's path. */
export function stageNeighbours(delivery: Delivery): string {
  const name = `neighbours-${hash('sha256', delivery.scope.node.path).slice(0, 16)}.json`;
  return StackFiles.of(delivery.scope).addJson(name, () => neighboursOf(delivery));
}

function neighboursOf(delivery: Delivery): Neighbours {
  const machine = machineOf(delivery);
  const root = rootOf(delivery);
  const prefix = toBytes(root);
  const neighbours: Neighbours = { files: [], folders: [] };
  for (const other of deliveriesBeside(delivery)) {
    if (other === delivery || !overlap(root, rootOf(other)) || machineOf(other) !== machine) continue;
    const demands = demandsOf(other, rootOf(other));
    if (other.hasReleases) demands.set(toBytes(`${rootOf(other)}shared`), { isFolder: false });
    for (const [path, { isFolder }] of demands) {
      if (path.startsWith(prefix)) neighbours[isFolder ? 'folders' : 'files'].push(path.slice(prefix.length));
    }
  }
  return neighbours;
}

/** All of the app's. */
function deliveriesBeside({ scope }: Delivery): Delivery[] {
  return stateOf<Delivery[]>(scope.node.root, 'sync-deliveries', () => []);
}

function rootOf(delivery: Delivery): string {
  return `${identity(delivery, delivery.site.destination)}/`;
}

function overlap(root: string, otherRoot: string): boolean {
  return root.startsWith(otherRoot) || otherRoot.startsWith(root);
}

function conflicts(deliveries: Delivery[]): string[] {
  return [...groupBy(deliveries, machineOf).values()].flatMap((onOneHost) => {
    const syncs = onOneHost.map((delivery) => {
      const root = rootOf(delivery);
      let demands: Map<Bytes, Demand> | undefined;
      return { name: delivery.scope.node.path, root, demands: () => (demands ??= demandsOf(delivery, root)) };
    });
    return syncs.flatMap((first, index) =>
      syncs
        .slice(index + 1)
        .filter(({ root }) => overlap(root, first.root))
        .flatMap((second) => {
          const clash = [...first.demands()].find(([path, demand]) =>
            clashes(demand, second.demands().get(path)),
          );
          if (!clash) return [];
          const both = `${first.name} and ${second.name}`;
          return `${both} both claim ${displayName(clash[0])} on one host. Leave it out of one of them.`;
        }),
    );
  });
}

function machineOf(delivery: Delivery): string {
  const { host = '', port = '22', jumpHost, configFile = '' } = delivery.site.target.ssh ?? {};
  return [host, port, jumpHost?.host ?? '', configFile].map((text) => identity(delivery, text)).join('\0');
}

/** Equal for texts that are sure to have the same value. A token means something only in its own stack. */
function identity({ scope, forEach }: Delivery, text: string): string {
  if (!hasTokens(text)) return text;
  const resolved = `${resolveTokens(scope, text)}`;
  const iterator =
    forEach && usesIterator(scope, text)
      ? JSON.stringify(resolveTokens(scope, forEachExpression(forEach)))
      : '';
  return `(in ${TerraformStack.of(scope).node.path}${iterator}) ${resolved}`;
}

/** Each absolute path, and what the delivery asks of it. */
function demandsOf({ snapshot, generated, hasReleases }: Delivery, root: string): Map<Bytes, Demand> {
  const prefix = toBytes(root);
  const demands = new Map<Bytes, Demand>(
    [...ancestorsOf([prefix])].map((folder) => [folder, { isFolder: true }]),
  );
  if (hasReleases) {
    // As if they were files, since nothing else may lie in them.
    for (const name of ['current', 'releases']) demands.set(prefix + name, { isFolder: false });
    return demands;
  }
  const add = ({ path, explicit, mode }: GeneratedEntry, isFolder: boolean) =>
    demands.set(prefix + path, { isFolder, mode: explicit ? mode : undefined });
  for (const entry of readEntries(snapshot.folder, snapshot)) add(entry, entry.kind === 'folder');
  for (const entry of generated) add(entry, entry.text === undefined);
  return demands;
}

/** Only a folder can be shared, and only under rules that agree on its mode. */
function clashes(ours: Demand, theirs: Demand | undefined): boolean {
  if (!theirs) return false;
  return !ours.isFolder || !theirs.isFolder || (ours.mode ?? theirs.mode) !== (theirs.mode ?? ours.mode);
}
