import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import { TOKEN } from '../../cdktf/escape';
import { stateOf } from '../../cdktf/state';
import { sha256 } from '../../proxmox/file-names';
import { Instances } from './instances';

const SECONDS = 5;
/** Windows has no `sleep`. Its ping leaves a second between two requests. */
const PAUSE = `sleep ${SECONDS} || ping -n ${SECONDS + 1} 127.0.0.1`;

/**
 * A resource that pauses between the deletion of a file and the creation of its successor. The file must
 * depend on it.
 *
 * Proxmox deletes in a background task, which the provider does not wait for. A successor that comes too soon
 * is refused because its name is taken. Terraform destroys the file before this resource, and creates the
 * successor after it.
 *
 * It is named after `place`, which says where the file lies. So it also stands between a renamed construct's
 * old resource and its new one.
 */
export function waitForDeletion(
  scope: Construct,
  instances: Instances,
  place: string,
  version: unknown,
): PlainResource {
  const body = () => ({
    triggers_replace: version,
    provisioner: [{ 'local-exec': { when: 'destroy', command: PAUSE, quiet: true } }],
  });
  const wait = new PlainResource(scope, 'deletion-wait', 'terraform_data', body, [], {
    forEach: instances.iterator,
  });
  const takenPlaces = stateOf(TerraformStack.of(scope), 'proxmox-places', () => new Set<string>());
  const knownPlace = place.replace(TOKEN, '');
  const uniquePlace = takenPlaces.has(knownPlace) ? scope.node.path : knownPlace;
  takenPlaces.add(uniquePlace);
  wait.overrideLogicalId(`groundwork-wait-for-deletion_${sha256(uniquePlace).slice(0, 12)}`);
  return wait;
}
