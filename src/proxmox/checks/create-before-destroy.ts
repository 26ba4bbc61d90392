import { defineRule, finding } from '../../common/finding';
import { isObject } from '../../common/is-object';
import { hasHash } from '../file-names';
import { Configuration } from './configuration';
import { PlacedFile } from './placed-files';
import { at } from './reader';
import { referencesIn } from './references';
import { addressOf, asList, Body, describe, Report, Resource } from './resource';
import { isKnown } from './unknowns';

const FIXED_NAME = defineRule({
  id: 'datastore-create-before-destroy',
  severity: 'error',
  summary:
    'A file with a fixed name has `create_before_destroy`, its own or inherited from a resource that depends ' +
    'on it. Replacing it fails, or uploads the new file and then deletes it.',
});

export function checkCreateBeforeDestroy(stack: Configuration, files: PlacedFile[], report: Report): void {
  const fixed = files.filter(({ fileName }) => isKnown(fileName) && !hasHash(fileName));
  if (fixed.length === 0) return;
  const origins = inheritedFrom(stack);
  for (const { resource, fileName } of fixed) {
    const origin = origins.get(addressOf(resource));
    if (!origin) continue;
    const how =
      origin.body === resource.body
        ? 'has create_before_destroy'
        : `inherits create_before_destroy from ${describe(origin)}`;
    report(
      resource,
      finding(FIXED_NAME, {
        subject: fileName,
        message:
          `"${fileName}" ${how}. Its replacement would have the same name, so it would either be refused or ` +
          'be deleted along with the old file.',
        remedy:
          'Put a hash of the content in the name (hashInName does that), or remove create_before_destroy from ' +
          `${describe(origin)}.`,
      }),
    );
  }
}

/** Terraform spreads the setting to everything that a resource depends on, however indirectly. */
function inheritedFrom(stack: Configuration): Map<string, Resource> {
  const hasOwn = ({ body }: Resource) =>
    asList(body.lifecycle).some(
      (lifecycle) => isObject(lifecycle) && lifecycle.create_before_destroy === true,
    );
  const origins = new Map(stack.blocks.filter(hasOwn).map((resource) => [addressOf(resource), resource]));
  // A map's iterator also visits the entries that are added on the way.
  for (const [address, origin] of origins) {
    for (const dependency of referencesIn(definitionOf(address, stack.config)).map(referredAddress)) {
      if (!origins.has(dependency)) origins.set(dependency, origin);
    }
  }
  return origins;
}

/** Their addresses have three names, where others have two. */
const TYPED_BLOCKS = ['data', 'ephemeral'];

function referredAddress(names: string[]): string {
  return names.slice(0, TYPED_BLOCKS.includes(names[0]!) ? 3 : 2).join('.');
}

function definitionOf(address: string, config: Body): unknown {
  const [root = '', ...names] = address.split('.');
  if (root === 'local') return at(config, ['locals', ...names]);
  const isResource = root !== 'module' && !TYPED_BLOCKS.includes(root);
  return at(config, [...(isResource ? ['resource'] : []), root, ...names]);
}
