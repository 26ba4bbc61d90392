import { defineRule, finding, RuleFinding } from '../../common/finding';
import { isObject } from '../../common/is-object';
import { WITHOUT_SNIPPETS } from '../snippet-alternative';
import { Provider } from './clusters';

const NO_SSH = defineRule({
  id: 'datastore-no-ssh',
  severity: 'warning',
  summary:
    'A provider uploads snippets, which takes SSH, and no SSH setting or password is visible at synth.',
});
const NO_INVENTORY = defineRule({
  id: 'datastore-no-inventory',
  severity: 'unknown',
  summary: "A provider has no inventory, so its resources' datastores are not checked.",
});

export function checkSsh({ address, body }: Provider, env: NodeJS.ProcessEnv): RuleFinding[] {
  const isSet = (name: string) =>
    Boolean(body[name.toLowerCase()] || env[`PROXMOX_VE_${name}`] || env[`PM_VE_${name}`]);
  const hasBlock = [body.ssh, body.dynamic]
    .flat()
    .some((block) => (isObject(block) ? Object.keys(block).length : block));
  // The API's password is also used for SSH, unless a token takes its place.
  const hasPassword = isSet('PASSWORD') && !isSet('API_TOKEN');
  if (hasBlock || hasPassword || ['SSH_AGENT', 'SSH_PASSWORD', 'SSH_PRIVATE_KEY'].some(isSet)) return [];
  return [
    finding(NO_SSH, {
      subject: address,
      message: `Snippets are uploaded over SSH, and the provider "${address}" has no visible SSH settings. An API token is not enough.`,
      remedy:
        'Give it an ssh block with a username and an agent or a key, or set PROXMOX_VE_SSH_* for the apply. ' +
        WITHOUT_SNIPPETS,
    }),
  ];
}

export function checkHasInventory({ address, cluster }: Provider): RuleFinding[] {
  if (cluster.inventory) return [];
  const alias = address.split('.')[1];
  return [
    finding(NO_INVENTORY, {
      subject: address,
      message: `There is no inventory for the provider "${address}", so its datastores are not checked.`,
      remedy: `Run "groundwork datastores", and give the file as ${alias ? `inventoriesByAlias["${alias}"]` : 'inventory'}.`,
    }),
  ];
}
