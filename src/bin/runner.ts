import { UserError } from '../common/errors';
import { downloadActions } from './actions/download';
import { proxmoxActions } from './actions/proxmox';
import { reportFailure } from './report-failure';

async function main([name = '', ...args]: string[]): Promise<void> {
  // Every plan starts the other actions several times, and they need none of the sync's code.
  const actions = name.startsWith('sync')
    ? (require('./actions/sync') as typeof import('./actions/sync')).syncActions
    : { ...downloadActions, ...proxmoxActions };
  const action = actions[name];
  if (!action) throw new UserError(`This runner has no action "${name}". Run synth again.`);
  await action(args);
}

main(process.argv.slice(2)).catch(reportFailure);
