import { ITerraformIterator, TerraformStack } from 'cdktf';
import { Construct, IConstruct } from 'constructs';
import { ancestorsOf, Bytes, displayName, toBytes } from '../../sync/entry';
import { GeneratedEntry, Site } from '../../sync/job';
import { groupBy } from '../../sync/lists';
import { readEntries } from '../../sync/source/staged-tree';
import { resolveTokens } from '../../wiring/hcl-output';
import { forEachExpression } from './host-sync';
import { Source } from './source';
import { hasTokens } from './tokens';

export interface PathClaim {
  readonly scope: Construct;
  readonly site: Site;
  readonly forEach?: ITerraformIterator;
  readonly source: Source;
  readonly generated: GeneratedEntry[];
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
          const clash = [...pathsOf(first.claim, first.root)].find(
            ([path, isFolder]) => theirs.has(path) && !(isFolder && theirs.get(path)),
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
    forEach && /\beach\./.test(resolved)
      ? JSON.stringify(resolveTokens(scope, forEachExpression(forEach)))
      : '';
  return `(in ${TerraformStack.of(scope).node.path}${iterator}) ${resolved}`;
}

/** Each absolute path, and whether it is a folder. */
function pathsOf({ source, generated }: PathClaim, root: string): Map<Bytes, boolean> {
  const prefix = toBytes(root);
  const paths = new Map([...ancestorsOf([prefix])].map((folder) => [folder, true]));
  for (const { path, kind } of readEntries(source.absoluteFolder, source))
    paths.set(prefix + path, kind === 'folder');
  for (const { path, text } of generated) paths.set(prefix + path, text === undefined);
  return paths;
}
