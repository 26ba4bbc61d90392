import { dependable, Fn, Lazy, propertyAccess, ref, TerraformStack, Token } from 'cdktf';
import { Construct } from 'constructs';
import { BlockBody, PlainResource } from '../../cdktf/blocks';
import { literalAroundTokens } from '../../cdktf/escape';
import {
  fileNameProblem,
  generatedFileName,
  missingEnding,
  NAME_HASH_LENGTH,
} from '../../proxmox/file-names';
import { datastoreIdProblem } from '../../proxmox/inventory/datastore';
import { DatastoreFileProps } from './datastore-file-props';
import { datastorePreconditions } from './datastore-preconditions';
import { waitForDeletion } from './deletion-wait';
import { Instances } from './instances';
import { misuse } from './misuse';
import { ProxmoxWiring } from './proxmox-wiring';
import { guardAgainstRenaming } from './rename-guard';

/** The instance's key if a file name can hold it, and otherwise its hash. */
const KEY_IN_NAME =
  '(can(regex("^[0-9A-Za-z_.-]{1,60}$", each.key)) ? each.key : substr(sha256(each.key), 0, 16))';

export interface Naming {
  /** The content type on the datastore. */
  readonly content: string;
  readonly ending: string;
  /** For `hashInName`. It may be a token. */
  readonly contentHash?: string;
}

export interface FileDeclaration extends Naming {
  readonly resourceType: string;
  /** The block that holds `file_name`, if it is not an attribute of the resource itself. */
  readonly sourceBlock?: string;
  /** The arguments that depend on the kind of file. */
  readonly body: BlockBody;
  readonly lifecycle?: BlockBody;
  /** Values that change whenever the file is replaced under the same name. */
  readonly version: unknown;
  /** Whether a new version must replace the file even if none of its arguments asks for that. */
  readonly followsVersion?: boolean;
  /** Whether a guest can get it under another name without harm. */
  readonly mayBeRenamed?: boolean;
  /** The address of a block that must come before the upload. */
  readonly prerequisite?: string;
}

/** One file on a datastore, with a resource for each node that gets it. */
export class DatastoreFile {
  readonly fileName: string;
  readonly fileId: string;
  /** The resource on `nodeName` comes first. It depends on the others. */
  readonly resources: [PlainResource, ...PlainResource[]];
  /** The expression for the file's name, as the first resource has it. */
  readonly nameExpression: string;
  private idsByKey?: string;
  /** What shows that a guest's attribute refers to this file. */
  private readonly marks: string[] = [];

  constructor(
    private readonly scope: Construct,
    private readonly props: DatastoreFileProps,
    private readonly instances: Instances,
    private readonly declaration: FileDeclaration,
  ) {
    const { content, sourceBlock } = declaration;
    const { nodeName, datastoreId, additionalNodeNames = [] } = props;
    this.fileName = chooseFileName(scope, props, instances, declaration);
    instances.refuseStrayIterator([nodeName, datastoreId, additionalNodeNames, this.fileName]);
    ProxmoxWiring.of(scope).requireBpg(props.provider);
    this.resources = this.declareResources();
    scope.node.defaultChild = this.resources[0];

    // The resource's `id` is unknown whenever it is replaced. Its arguments stay known, and keep the dependency.
    const instance = this.resources[0].address + instances.selector;
    this.nameExpression = `${instance}.${sourceBlock ? `${sourceBlock}[0].` : ''}file_name`;
    const name = this.reference(this.nameExpression);
    const needsGuard = props.fileName === undefined && !props.hashInName && !declaration.mayBeRenamed;
    const watchedName = needsGuard ? this.guardedAgainstRenaming(name) : name;
    this.fileId = `${this.reference(`${instance}.datastore_id`)}:${content}/${watchedName}`;
  }

  fileIdFor(key: string): string {
    const { scope, instances } = this;
    if (!instances.iterator) throw misuse(scope, 'fileIdFor needs forEach. Without it, use fileId.');
    if (!this.idsByKey) {
      this.idsByKey = instances.local(scope, 'file-ids', this.fileId).all;
      this.marks.push(this.idsByKey);
    }
    return Token.asString(propertyAccess(ref(this.idsByKey, TerraformStack.of(scope)), [key]));
  }

  addOverride(path: string, value: unknown): void {
    for (const resource of this.resources) resource.addOverride(path, value);
  }

  /** Returns a token for `name` that also guards the guests of whichever stack uses it. */
  private guardedAgainstRenaming(name: string): string {
    const { scope, instances, declaration, marks } = this;
    const fileName = generatedFileName(scope.node.path, declaration.ending, instances.iterator && 'KEY');
    const file = { construct: scope, fileName, marks };
    const token = Lazy.stringValue({
      produce: (context) => {
        guardAgainstRenaming(TerraformStack.of(context.scope), file);
        return name;
      },
    });
    marks.push(token, this.nameExpression);
    guardAgainstRenaming(TerraformStack.of(scope), file);
    return token;
  }

  private reference(expression: string): string {
    return Token.asString(ref(expression, TerraformStack.of(this.scope)));
  }

  private declareResources(): [PlainResource, ...PlainResource[]] {
    const { scope, props, instances, declaration } = this;
    const { nodeName, datastoreId, additionalNodeNames = [], provider, dependsOn = [] } = props;
    const { content, sourceBlock } = declaration;
    const destination = {
      node: literalAroundTokens(nodeName),
      datastore: datastoreId,
      content,
      hasCopies: additionalNodeNames.length > 0,
      provider,
      dependsOn,
    };
    const precondition =
      props.checkDatastore === false ? undefined : datastorePreconditions(scope, destination, instances);

    const body = (node: string) => {
      const own = declaration.body();
      const name = { file_name: literalAroundTokens(this.fileName) };
      return {
        node_name: literalAroundTokens(node),
        datastore_id: datastoreId,
        content_type: content,
        ...own,
        ...(sourceBlock ? { [sourceBlock]: { ...(own[sourceBlock] as object), ...name } } : name),
        lifecycle: { precondition, ...declaration.lifecycle?.() },
      };
    };
    const declare = (id: string, node: string) =>
      new PlainResource(
        scope,
        id,
        declaration.resourceType,
        () => body(node),
        sourceBlock ? [sourceBlock] : [],
        {
          provider,
          forEach: instances.iterator,
        },
      );
    const first = declare('file', nodeName);
    const copies = additionalNodeNames.map((node, index) =>
      declare(`file-${Token.isUnresolved(node) ? index : node}`, node),
    );

    const prerequisites = dependsOn.map(dependable);
    if (declaration.prerequisite) prerequisites.push(declaration.prerequisite);
    if (!props.hashInName) {
      const place = [provider?.node.path, nodeName, datastoreId, content, this.fileName].join(' ');
      const { address } = waitForDeletion(scope, instances, place, [first.address, declaration.version]);
      prerequisites.push(address);
      const lifecycle = { replaceTriggeredBy: [`${address}${instances.selector}.id`] };
      if (declaration.followsVersion)
        for (const resource of [first, ...copies]) resource.lifecycle = lifecycle;
    }
    for (const copy of copies) copy.dependsOn = [...prerequisites];
    first.dependsOn = [...prerequisites, ...copies.map(({ address }) => address)];
    return [first, ...copies];
  }
}

/** Call it before anything else reads the options. */
export function checkDestination(scope: Construct, props: DatastoreFileProps): void {
  if (typeof props !== 'object' || props === null) {
    throw misuse(scope, "It needs options, such as { nodeName: 'pve', datastoreId: 'local', ... }.");
  }
  const { nodeName, additionalNodeNames = [], datastoreId, dependsOn = [] } = props;
  if (!Array.isArray(additionalNodeNames) || Token.isUnresolved(additionalNodeNames)) {
    throw misuse(
      scope,
      "additionalNodeNames must be a list whose length is known at synth, such as ['pve2'].",
    );
  }
  const nodes = [nodeName, ...additionalNodeNames];
  if (!nodes.every((node) => typeof node === 'string' && node !== '')) {
    throw misuse(scope, "A node name is missing or empty. Give nodeName as text, such as 'pve'.");
  }
  const repeated = nodes.find((node, index) => nodes.indexOf(node) < index);
  if (repeated) throw misuse(scope, `The node "${repeated}" is named twice. Name each node once.`);
  if (typeof datastoreId !== 'string') throw misuse(scope, "Give datastoreId as text, such as 'local'.");
  const problem = Token.isUnresolved(datastoreId) ? undefined : datastoreIdProblem(datastoreId);
  if (problem) throw misuse(scope, `${problem}.`);
  if (!Array.isArray(dependsOn)) throw misuse(scope, 'dependsOn must be a list, such as [vm].');
}

/** The name that the file has unless the options choose another. */
export function defaultFileName(scope: Construct, instances: Instances, ending: string): string {
  return generatedFileName(scope.node.path, ending, instances.iterator && Token.asString(ref(KEY_IN_NAME)));
}

function chooseFileName(
  scope: Construct,
  props: DatastoreFileProps,
  instances: Instances,
  naming: Naming,
): string {
  const { fileName, hashInName } = props;
  const { content, ending, contentHash } = naming;
  if (hashInName) {
    if (fileName !== undefined)
      throw misuse(scope, 'hashInName cannot be combined with fileName. Remove one.');
    if (!contentHash) throw misuse(scope, 'hashInName needs a url and a checksum that are known at synth.');
    const shortHash = Token.isUnresolved(contentHash)
      ? Fn.substr(contentHash, 0, NAME_HASH_LENGTH)
      : contentHash.slice(0, NAME_HASH_LENGTH);
    return defaultFileName(scope, instances, `-${shortHash}${ending}`);
  }
  if (fileName === undefined) return defaultFileName(scope, instances, ending);
  if (typeof fileName !== 'string') throw misuse(scope, `Give fileName as text, such as 'web${ending}'.`);
  if (Token.isUnresolved(fileName)) return fileName;
  if (instances.iterator && !Token.isUnresolved(props.nodeName + props.datastoreId)) {
    throw misuse(
      scope,
      `Every instance of forEach would write "${fileName}". Put the iterator's key in fileName, or leave it out.`,
    );
  }
  // Outside iso content, the ending also declares the format.
  const declaresOther = content !== 'snippets' && content !== 'iso' && !fileName.endsWith(ending);
  const endings = declaresOther ? ending : missingEnding(content, fileName);
  const problem = fileNameProblem(fileName) ?? (endings && `must end in ${endings}`);
  if (problem) throw misuse(scope, `The file name "${fileName}" ${problem}.`);
  return fileName;
}
