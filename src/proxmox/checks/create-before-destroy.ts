import { defineRule, finding } from '../../common/finding';
import { hasHash } from '../file-names';
import { Configuration, isKnown } from './configuration';
import { PlacedFile } from './placed-files';
import { asList, Body, describe, isBody, Report, Resource } from './resource';

const FIXED_NAME = defineRule({
  id: 'datastore-create-before-destroy',
  severity: 'error',
  summary:
    'A file with a fixed name has `create_before_destroy`, its own or inherited from a resource that depends ' +
    'on it. Replacing it fails, or uploads the new file and then deletes it.',
});

const ADDRESS = /(?<![\w.-])(?:data\.|ephemeral\.)?[\w-]+\.[\w-]+/g;

export function checkCreateBeforeDestroy(stack: Configuration, files: PlacedFile[], report: Report): void {
  const fixed = files.filter(({ fileName }) => isKnown(fileName) && !hasHash(fileName));
  if (fixed.length === 0) return;
  const origins = inheritedFrom(stack);
  for (const { resource, fileName } of fixed) {
    const origin = origins.get(addressOf(resource));
    if (!origin) continue;
    const how =
      origin === resource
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
    asList(body.lifecycle).some((lifecycle) => isBody(lifecycle) && lifecycle.create_before_destroy === true);
  const origins = new Map(stack.resources.filter(hasOwn).map((resource) => [addressOf(resource), resource]));
  // A map's iterator also visits the entries that are added on the way.
  for (const [address, origin] of origins) {
    for (const dependency of referencesIn(definitionOf(address, stack.config))) {
      if (!origins.has(dependency)) origins.set(dependency, origin);
    }
  }
  return origins;
}

function addressOf({ type, name }: Resource): string {
  return `${type}.${name}`;
}

function definitionOf(address: string, config: Body): unknown {
  const [root = '', ...names] = address.split('.');
  const steps = { local: ['locals'], module: [root], data: [root], ephemeral: [root] }[root];
  const path = [...(Array.isArray(steps) ? steps : ['resource', root]), ...names];
  return path.reduce<unknown>((value, step) => (isBody(value) ? value[step] : undefined), config);
}

function referencesIn(value: unknown, isBare = false, found: string[] = []): string[] {
  if (typeof value === 'string') {
    if (isBare || value.includes('${')) for (const address of value.match(ADDRESS) ?? []) found.push(address);
  } else if (typeof value === 'object' && value !== null) {
    for (const key in value) {
      referencesIn(
        (value as Body)[key],
        isBare || key === 'depends_on' || key === 'replace_triggered_by',
        found,
      );
    }
  }
  return found;
}
