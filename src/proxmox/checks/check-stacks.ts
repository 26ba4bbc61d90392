import { defineRule, finding, RuleFinding } from '../../common/finding';
import { DeclaredContent, Role } from '../snippets/part';
import { nodesOf, Use, usesOf } from './attributes';
import { ClusterFile, Clusters, Inventories, Provider } from './clusters';
import { Configuration, configurationsOf, Stack } from './configuration';
import { checkCreateBeforeDestroy } from './create-before-destroy';
import { checkDemand } from './datastore-rules';
import { checkDiskFormat } from './disk-formats';
import { checkDownload } from './download-rules';
import { checkDuplicates } from './duplicate-files';
import { checkGuestSnippets } from './guest-snippets';
import { checkHighAvailability } from './high-availability';
import { placedFileOf } from './placed-files';
import { checkHasInventory, checkSsh } from './provider-rules';
import { checkRawSnippet } from './raw-snippets';
import { Body, Report, Resource } from './resource';
import { fileFor, Slot, slotsOf } from './slots';
import { checkDiskVendorData } from './vendor-data';
import { checkCloudInitSize, checkEnding, checkUse, Context } from './volume-rules';

const NOT_CHECKED = defineRule({
  id: 'datastore-not-checked',
  severity: 'unknown',
  summary: 'A datastore, node or volume comes from a value that only Terraform knows.',
});

/** What the construct of this library that made a file resource was given, if one made it. */
export type ContentOf = (resource: Resource) => readonly DeclaredContent[] | undefined;

export interface Surroundings {
  readonly inventories: Inventories;
  readonly env: NodeJS.ProcessEnv;
  readonly contentOf: ContentOf;
}

/** A Proxmox resource with the storage that it names. */
interface Subject {
  readonly resource: Resource;
  readonly provider: Provider;
  readonly nodes: readonly string[];
  readonly file?: ClusterFile;
  readonly uses: Use[];
  readonly slots: Slot[];
  readonly cdrom?: ClusterFile;
}

/** Checks every Proxmox resource of an app's synthesized stacks. */
export function checkStacks(
  stacks: readonly Stack[],
  { inventories, env, contentOf }: Surroundings,
  report: Report,
): void {
  const clusters = new Clusters(inventories);
  const subjectsByStack = survey(stacks, clusters, contentOf);
  const roles = rolesOfFiles([...subjectsByStack.values()].flat());
  for (const [stack, subjects] of subjectsByStack) {
    const skipped = new Map<string, Map<Body, Resource>>();
    const usingStorage = new Set<Provider>();
    const usingSsh = new Set<Provider>();
    const isFirst = (seen: Set<Provider>, provider: Provider) => !seen.has(provider) && seen.add(provider);
    for (const subject of subjects) {
      const { resource, provider, file, uses } = subject;
      const skip = (text: string) => {
        const shown = resource.stack.show(text);
        skipped.set(shown, (skipped.get(shown) ?? new Map()).set(resource.body, resource));
      };
      const context: Context = { ...subject, skip };
      const findings = [
        ...(file ? [...checkFile(file, context), ...checkRawSnippet(file, roles.get(resource.body))] : []),
        ...uses.flatMap((use) => [
          ...checkUse(use, context),
          ...checkDiskFormat(resource, use, provider.cluster),
        ]),
        ...checkCloudInitSize(uses, context),
        ...checkCloudInit(subject),
        ...checkHighAvailability(resource, uses, provider.cluster),
        ...((file || uses.length > 0) && isFirst(usingStorage, provider) ? checkHasInventory(provider) : []),
        ...(file?.content === 'snippets' && isFirst(usingSsh, provider) ? checkSsh(provider, env) : []),
      ];
      for (const found of findings) report(resource, found);
    }
    reportSkipped(skipped, report);
    checkCreateBeforeDestroy(
      stack,
      subjects.flatMap(({ file }) => file ?? []),
      report,
    );
  }
  for (const cluster of clusters.all) checkDuplicates(cluster, report);
}

/** The part of `checkStacks` that a SnippetFile or a CloudInitDisk gets without any aspect. */
export function checkOwnContent(stacks: readonly Stack[], contentOf: ContentOf, report: Report): void {
  for (const [stack, subjects] of survey(stacks, new Clusters({ byAlias: new Map() }), contentOf)) {
    for (const subject of subjects) {
      const files = [subject.file, subject.cdrom, ...subject.slots.map(({ file }) => file)];
      if (!files.some((file) => file?.declared)) continue;
      for (const found of checkCloudInit(subject)) report(subject.resource, found);
    }
    // Without `overwrite` such an edit fails and loses nothing. With it, the apply succeeds and the file is gone.
    const overwriting = subjects.flatMap(({ file }) =>
      file?.declared && file.resource.body.overwrite === true ? file : [],
    );
    checkCreateBeforeDestroy(stack, overwriting, report);
  }
}

function survey(
  stacks: readonly Stack[],
  clusters: Clusters,
  contentOf: ContentOf,
): Map<Configuration, Subject[]> {
  const resources = configurationsOf(stacks).map((stack) => [stack, stack.proxmoxResources()] as const);
  const files = new Map<Resource, ClusterFile>();
  // One stack may use what another creates, so all of that is gathered first.
  for (const resource of resources.flatMap(([, each]) => each)) {
    const provider = clusters.providerOf(resource);
    provider.cluster.addSettingsOf(resource);
    const placed = placedFileOf(resource);
    if (!placed) continue;
    const file = { ...placed, provider, declared: contentOf(resource) };
    files.set(resource, file);
    provider.cluster.addFile(file);
  }

  const subjectOf = (resource: Resource): Subject => {
    const provider = clusters.providerOf(resource);
    const file = files.get(resource);
    const nodes = file ? [file.node] : nodesOf(resource);
    const uses = usesOf(resource);
    const slots = slotsOf(resource, uses, nodes, provider.cluster);
    const drive = uses.find(({ attribute }) => attribute.steps[0] === 'cdrom');
    const cdrom = drive && fileFor(resource, drive.value, nodes, provider.cluster);
    return { resource, provider, nodes, file, uses, slots, cdrom };
  };
  return new Map(resources.map(([stack, each]) => [stack, each.map(subjectOf)]));
}

/** The roles in which guests use the files of each resource block. */
function rolesOfFiles(subjects: Subject[]): Map<Body, Set<Role>> {
  const roles = new Map<Body, Set<Role>>();
  for (const { role, file } of subjects.flatMap(({ slots }) => slots)) {
    if (file) roles.set(file.resource.body, (roles.get(file.resource.body) ?? new Set<Role>()).add(role));
  }
  return roles;
}

function checkCloudInit({ resource, file, slots, cdrom }: Subject): RuleFinding[] {
  return file ? checkDiskVendorData(file) : checkGuestSnippets(resource, slots, cdrom);
}

function checkFile(file: ClusterFile, { resource, provider, nodes, skip }: Context): RuleFinding[] {
  const { datastore, datastoreAttribute: path, content, fileName } = file;
  return [
    ...checkDemand({ resource, path, isDefault: false, datastore, content, nodes }, provider.cluster, skip),
    ...checkEnding(content, fileName, resource),
    ...checkDownload(file),
  ];
}

/** One finding for each unknown value, since a variable may be used by every VM. */
function reportSkipped(skipped: Map<string, Map<Body, Resource>>, report: Report): void {
  for (const [shown, resources] of skipped) {
    const [first] = resources.values();
    const others = resources.size > 1 ? ` and in ${resources.size - 1} more` : '';
    report(
      first!,
      finding(NOT_CHECKED, {
        subject: shown,
        message: `${shown} is not known at synth, so the storage that depends on it is not checked here${others}.`,
        remedy: 'Use a literal value to have it checked.',
      }),
    );
  }
}
