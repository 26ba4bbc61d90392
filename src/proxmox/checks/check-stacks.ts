import { defineRule, finding, RuleFinding } from '../../common/finding';
import { nodesOf, usesOf } from './attributes';
import { Clusters, Inventories, Provider } from './clusters';
import { Configuration, Configurations } from './configuration';
import { checkCreateBeforeDestroy } from './create-before-destroy';
import { checkDemand } from './datastore-rules';
import { checkDuplicates } from './duplicate-files';
import { PlacedFile, placedFileOf } from './placed-files';
import { checkHasInventory, checkSsh } from './provider-rules';
import { Body, kindOf, Report, Resource } from './resource';
import { checkCloudInitSize, checkEnding, checkUse, Context } from './volume-rules';

const NOT_CHECKED = defineRule({
  id: 'datastore-not-checked',
  severity: 'unknown',
  summary: 'A datastore, node or volume comes from a value that only Terraform knows.',
});

export interface Surroundings {
  readonly inventories: Inventories;
  readonly env: NodeJS.ProcessEnv;
}

/** Checks every Proxmox resource of an app's synthesized stacks. */
export function checkStacks(
  stacks: ReadonlyArray<{ name: string; config: Body }>,
  { inventories, env }: Surroundings,
  report: Report,
): void {
  const clusters = new Clusters(inventories);
  const files = new Map<Resource, PlacedFile>();
  const configurations = new Configurations(stacks).all;
  // One stack may use what another creates, so all of that is gathered first.
  for (const resource of configurations.flatMap(proxmoxResources)) {
    const provider = clusters.providerOf(resource);
    provider.cluster.addDatastoreOf(resource);
    const file = placedFileOf(resource);
    if (!file) continue;
    files.set(resource, file);
    provider.cluster.addFile(file, provider);
  }

  for (const stack of configurations) {
    const skipped = new Map<string, Set<Resource>>();
    const [usingStorage, usingSsh] = [new Set<Provider>(), new Set<Provider>()];
    const isFirst = (seen: Set<Provider>, provider: Provider) => !seen.has(provider) && seen.add(provider);
    for (const resource of proxmoxResources(stack)) {
      const provider = clusters.providerOf(resource);
      const skip = (text: string) => skipped.set(text, (skipped.get(text) ?? new Set()).add(resource));
      const [file, uses] = [files.get(resource), usesOf(resource)];
      const context: Context = { resource, provider, nodes: file ? [file.node] : nodesOf(resource), skip };
      const reportAll = (findings: RuleFinding[]) => findings.forEach((found) => report(resource, found));
      if (file) reportAll(checkFile(file, context));
      for (const use of uses) reportAll(checkUse(use, context));
      reportAll(checkCloudInitSize(uses, context));
      if ((file || uses.length > 0) && isFirst(usingStorage, provider))
        reportAll(checkHasInventory(provider));
      if (file?.content === 'snippets' && isFirst(usingSsh, provider)) reportAll(checkSsh(provider, env));
    }
    reportSkipped(stack, skipped, report);
    checkCreateBeforeDestroy(
      stack,
      stack.resources.flatMap((resource) => files.get(resource) ?? []),
      report,
    );
  }
  for (const cluster of clusters.all) checkDuplicates(cluster, report);
}

function proxmoxResources(stack: Configuration): Resource[] {
  return stack.resources.filter(({ type }) => kindOf(type));
}

function checkFile(file: PlacedFile, { resource, provider, nodes, skip }: Context): RuleFinding[] {
  const { datastore, datastoreAttribute: path, content, fileName } = file;
  return [
    ...checkDemand({ resource, path, isDefault: false, datastore, content, nodes }, provider.cluster, skip),
    ...checkEnding(content, fileName, resource),
  ];
}

/** One finding for each unknown value, since a variable may be used by every VM. */
function reportSkipped(stack: Configuration, skipped: Map<string, Set<Resource>>, report: Report): void {
  for (const [text, resources] of skipped) {
    const [first] = resources;
    const others = resources.size > 1 ? ` and in ${resources.size - 1} more` : '';
    report(
      first!,
      finding(NOT_CHECKED, {
        subject: stack.show(text),
        message: `${stack.show(text)} is not known at synth, so the storage that depends on it is not checked here${others}.`,
        remedy: 'Use a literal value to have it checked.',
      }),
    );
  }
}
