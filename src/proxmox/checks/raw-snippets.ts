/** Gives the provider's own file resources the content checks that a SnippetFile has. */
import { RuleFinding } from '../../common/finding';
import { readDocument } from '../cloud-init/read-document';
import { memberOf } from '../cloud-init/yaml-tree';
import { checkContent, checkSize } from '../snippets/content-rules';
import { Role, SnippetPart } from '../snippets/part';
import { ClusterFile } from './clusters';
import { rawPartOf } from './slots';

/** `roles` are those in which the app's guests use the file. */
export function checkRawSnippet(file: ClusterFile, roles: ReadonlySet<Role> = new Set()): RuleFinding[] {
  const part = file.declared || file.content !== 'snippets' ? undefined : rawPartOf(file);
  if (!part) return [];
  return (roles.size > 0 ? [...roles] : apparentRoles(part)).flatMap((role) => [
    ...(part.values.length === 0 ? checkSize(part.bytes.length, role) : []),
    ...checkContent(part, role),
  ]);
}

/** A snippet that no known guest uses may be anything, unless it says that it is a cloud-config. */
function apparentRoles(part: SnippetPart): Role[] {
  if (!/^(## template: jinja\s+)?#cloud-config/.test(part.bytes.toString())) return [];
  // People give network and meta data that header too, where it is a mere comment.
  const root = readDocument(part, 'user-data')?.root;
  return ['network', 'version', 'instance-id', 'local-hostname'].some((key) => memberOf(root, key))
    ? []
    : ['user-data'];
}
