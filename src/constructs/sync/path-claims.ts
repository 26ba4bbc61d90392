import { ITerraformIterator, TerraformStack } from 'cdktf';
import { Construct, IConstruct } from 'constructs';
import { ancestorsOf, Bytes, displayName, toBytes } from '../../sync/entry';
import { GeneratedEntry, Site } from '../../sync/job';
import { readEntries } from '../../sync/source/snapshot';
import { groupBy } from '../../sync/lists';
import { resolveTokens } from '../../cdktf/hcl-output';
import { Source } from './source';
import { forEachExpression, hasTokens, usesIterator } from './tokens';

export interface PathClaim {
  readonly scope: Construct;
  readonly site: Site;
  readonly forEach?: ITerraformIterator;
  readonly source: Source;
  readonly generated: GeneratedEntry[];
}

interface Demand {
  readonly isFolder: boolean;
  readonly mode?: number;
}

const claimsByApp = new WeakMap<IConstruct, PathClaim[]>();

/** Fails synth if two syncs of one app would put a file at the same path of the same host. */
export function claimPaths(claim: PathClaim): void {
  const app = claim.scope.node.root;
  const claims = claimsByApp.get(app) ?? [];
  if (claims.push(claim) > 1) return;
  claimsByApp.set(app, claims);
  // An App's own validations run only after the stacks have been written.
  claim.scope.node.addValidation({ validate: () => (claims.length > 1 ? conflicts(claims) : []) });
}

function conflicts(claims: PathClaim[]): string[] {
  return [...groupBy(claims, machineOf).values()].flatMap((neighbours) => {
    const placed = neighbours.map((claim) => ({
      claim,
      root: `${identity(claim, claim.site.destination)}/`,
    }));
    return placed.flatMap((first, index) =>
      placed
        .slice(index + 1)
        .filter(({ root }) => root.startsWith(first.root) || first.root.startsWith(root))
        .flatMap((second) => {
          const theirs = pathsOf(second.claim, second.root);
          const clash = [...pathsOf(first.claim, first.root)].find(([path, demand]) =>
            clashes(demand, theirs.get(path)),
          );
          if (!clash) return [];
          const both = `${first.claim.scope.node.path} and ${second.claim.scope.node.path}`;
          return `${both} both claim ${displayName(clash[0])} on one host. Exclude it from one of them.`;
        }),
    );
  });
}

function machineOf(claim: PathClaim): string {
  const { host = '', port = '22', jumpHost, configFile = '' } = claim.site.target.ssh ?? {};
  return [host, port, jumpHost?.host ?? '', configFile].map((text) => identity(claim, text)).join('\0');
}

/** Equal for texts that are sure to have the same value. A token means something only in its own stack. */
function identity({ scope, forEach }: PathClaim, text: string): string {
  if (!hasTokens(text)) return text;
  const resolved = `${resolveTokens(scope, text)}`;
  const iterator =
    forEach && usesIterator(scope, text)
      ? JSON.stringify(resolveTokens(scope, forEachExpression(forEach)))
      : '';
  return `(in ${TerraformStack.of(scope).node.path}${iterator}) ${resolved}`;
}

/** Each absolute path, and what the claim asks of it. */
function pathsOf({ source, generated }: PathClaim, root: string): Map<Bytes, Demand> {
  const prefix = toBytes(root);
  const paths = new Map<Bytes, Demand>(
    [...ancestorsOf([prefix])].map((folder) => [folder, { isFolder: true }]),
  );
  const add = ({ path, explicit, mode }: GeneratedEntry, isFolder: boolean) =>
    paths.set(prefix + path, { isFolder, mode: explicit ? mode : undefined });
  for (const entry of readEntries(source.absoluteFolder, source)) add(entry, entry.kind === 'folder');
  for (const entry of generated) add(entry, entry.text === undefined);
  return paths;
}

/** Only a folder can be shared, and only under rules that agree on its mode. */
function clashes(ours: Demand, theirs: Demand | undefined): boolean {
  if (!theirs) return false;
  return !ours.isFolder || !theirs.isFolder || (ours.mode ?? theirs.mode) !== (theirs.mode ?? ours.mode);
}
