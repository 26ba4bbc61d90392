import { TerraformMetaArguments } from 'cdktf';
import { Construct } from 'constructs';
import { BlockBody, PlainResource } from '../../cdktf/blocks';
import { NULL_PROVIDER, requireProvider } from '../../cdktf/providers';
import { runnerCommand } from '../runner/runner-command';
import { TriggerResource } from './sync-options';

/** Ready for the configuration. Unset values and empty maps are left out, so a new option plans nothing. */
export type Triggers = Record<string, string | Record<string, string> | undefined>;

/** A resource that is replaced when its triggers change. */
export function triggerResource(
  scope: Construct,
  id: string,
  kind: TriggerResource,
  triggers: Triggers,
  meta: TerraformMetaArguments = {},
  rest: BlockBody = () => ({}),
): PlainResource {
  const isSet = (value: Triggers[string]) =>
    typeof value === 'object' ? Object.keys(value).length > 0 : value !== undefined;
  const set = Object.entries(triggers).filter(([, value]) => isSet(value));
  const isNull = kind === TriggerResource.NULL_RESOURCE;
  if (isNull) requireProvider(scope, NULL_PROVIDER);
  // null_resource takes a flat map of strings.
  const flat = () =>
    set.flatMap(([name, value]) =>
      typeof value === 'object'
        ? Object.entries(value).map(([key, text]) => [`${name}: ${key}`, text])
        : [[name, value]],
    );
  const body =
    set.length === 0
      ? {}
      : isNull
        ? { triggers: Object.fromEntries(flat()) }
        : { triggers_replace: Object.fromEntries(set) };
  return new PlainResource(scope, id, kind, () => ({ ...body, ...rest() }), [], meta);
}

/** A provisioner that starts one of the runner's actions without a shell. */
export function runnerProvisioner(scope: Construct, action: string, settings: Record<string, unknown>) {
  const interpreter = [...runnerCommand(scope), action];
  return { provisioner: [{ 'local-exec': { interpreter, ...settings } }] };
}
