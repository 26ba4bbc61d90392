import { dependable, Fn, Token } from 'cdktf';
import { Construct } from 'constructs';
import { UserError } from '../../common/errors';
import {
  fileNameProblem,
  generatedFileName,
  missingEnding,
  NAME_HASH_LENGTH,
} from '../../proxmox/file-names';
import { datastoreIdProblem } from '../../proxmox/inventory/datastore';
import { BlockBody, PlainResource } from '../../cdktf/blocks';
import { literalAroundTokens } from '../../cdktf/escape';
import type { DatastoreFileProps } from './datastore-file-props';
import { datastorePreconditions } from './datastore-preconditions';
import { ProxmoxWiring } from './proxmox-wiring';

export interface FileResource {
  readonly resourceType: string;
  readonly content: string;
  /** The block that holds `file_name`, if it is not an attribute of the resource itself. */
  readonly sourceBlock?: string;
  readonly body: BlockBody;
}

export interface Naming {
  readonly content: string;
  readonly ending: string;
  /** May be a token. */
  readonly contentHash?: string;
}

export function chooseFileName(
  scope: Construct,
  { fileName, hashInName }: DatastoreFileProps,
  naming: Naming,
): string {
  const { content, ending, contentHash } = naming;
  if (hashInName && fileName !== undefined)
    throw misuse(scope, 'hashInName cannot be combined with fileName.');
  if (fileName === undefined) {
    if (!hashInName) return generatedFileName(scope.node.path, ending);
    if (!contentHash) throw misuse(scope, 'hashInName needs a url and a checksum that are known at synth.');
    const shortHash = Token.isUnresolved(contentHash)
      ? Fn.substr(contentHash, 0, NAME_HASH_LENGTH)
      : contentHash.slice(0, NAME_HASH_LENGTH);
    return generatedFileName(scope.node.path, ending, shortHash);
  }
  if (Token.isUnresolved(fileName)) return fileName;
  // Outside iso content, the ending also declares the format.
  const declaresOther = content !== 'snippets' && content !== 'iso' && !fileName.endsWith(ending);
  const endings = declaresOther ? ending : missingEnding(content, fileName);
  const problem = fileNameProblem(fileName) ?? (endings && `must end in ${endings}`);
  if (problem) throw misuse(scope, `The file name "${fileName}" ${problem}.`);
  return fileName;
}

/** Creates one resource for each node. Returns the first, which depends on the others, and its volume id. */
export function placeOnNodes(scope: Construct, props: DatastoreFileProps, file: FileResource) {
  const { nodeName, additionalNodeNames = [], datastoreId, provider, dependsOn = [] } = props;
  checkTarget(scope, props);
  ProxmoxWiring.of(scope).requireBpg(provider);

  const place = (id: string, node: string) => {
    const target = { node: literalAroundTokens(node), datastore: datastoreId, content: file.content };
    const resource = new PlainResource(
      scope,
      id,
      file.resourceType,
      () => ({
        node_name: target.node,
        datastore_id: datastoreId,
        content_type: file.content,
        ...file.body(),
      }),
      file.sourceBlock ? [file.sourceBlock] : [],
    );
    resource.provider = provider;
    if (props.checkDatastore !== false) {
      const conditions = datastorePreconditions(
        scope,
        id,
        { ...target, provider, dependsOn },
        node !== nodeName,
      );
      resource.addOverride('lifecycle.precondition', conditions);
    }
    if (dependsOn.length > 0) resource.dependsOn = dependsOn.map(dependable);
    return resource;
  };

  const resource = place('file', nodeName);
  for (const [index, node] of additionalNodeNames.entries()) {
    const copy = place(`file-${Token.isUnresolved(node) ? index : node}`, node);
    resource.dependsOn = [...(resource.dependsOn ?? []), copy.address];
  }
  scope.node.defaultChild = resource;

  // The resource's `id` is unknown whenever it is replaced. Its arguments stay known, and keep the dependency.
  const name = resource.getStringAttribute(
    file.sourceBlock ? `${file.sourceBlock}[0].file_name` : 'file_name',
  );
  return { resource, fileId: `${resource.getStringAttribute('datastore_id')}:${file.content}/${name}` };
}

function checkTarget(
  scope: Construct,
  { nodeName, additionalNodeNames = [], datastoreId }: DatastoreFileProps,
): void {
  if (Token.isUnresolved(additionalNodeNames)) {
    throw misuse(scope, 'additionalNodeNames must be a list whose length is known at synth.');
  }
  const nodes = [nodeName, ...additionalNodeNames];
  if (!nodes.every(Boolean)) throw misuse(scope, 'A node name is empty.');
  const repeated = nodes.find((node, index) => nodes.indexOf(node) < index);
  if (repeated) throw misuse(scope, `The node "${repeated}" is named twice.`);
  const problem = Token.isUnresolved(datastoreId) ? undefined : datastoreIdProblem(datastoreId ?? '');
  if (problem) throw misuse(scope, `${problem}.`);
}

export function misuse(scope: Construct, message: string): UserError {
  return new UserError(`${scope.node.path}: ${message}`);
}
