import { UserError } from '../common/errors';
import { downloadActions } from './actions/download';
import { proxmoxActions } from './actions/proxmox';
import { syncActions } from './actions/sync';
import { reportFailure } from './report-failure';

async function main([name = '', ...args]: string[]): Promise<void> {
  const action = { ...syncActions, ...downloadActions, ...proxmoxActions }[name];
  if (!action) throw new UserError(`This runner has no action "${name}". Run synth again.`);
  await action(args);
}

main(process.argv.slice(2)).catch(reportFailure);
