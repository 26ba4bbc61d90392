import { cleanUp } from '../../sync/clean-up';
import { probeDrift } from '../../sync/drift';
import { Cleanup, parseJob, readJob, Site, SyncJob, VALUE_VARIABLE } from '../../sync/job';
import { Notes } from '../../sync/notes';
import { sync } from '../../sync/sync';
import { Actions } from './action';

function printAndExit(text: string): void {
  process.stdout.write(text, () => process.exit());
}

export const syncActions: Actions = {
  async sync([file = '']) {
    const job = readJob<SyncJob>(file, (index) => process.env[VALUE_VARIABLE + index]);
    // They may be secrets, which ssh and local hooks must not inherit.
    for (const name of Object.keys(process.env))
      if (name.startsWith(VALUE_VARIABLE)) delete process.env[name];
    await sync(job);
    // Terraform would wait while Node takes a large heap apart.
    printAndExit('');
  },

  async 'sync-probe'([file = '', ...values]) {
    const token = await probeDrift(readJob(file, (index) => values[index]));
    // A session that has outlasted the probe's deadline must not hold up the plan.
    printAndExit(token);
  },

  'sync-clean-up': ([cleanupId = '']) => cleanUp(cleanupId, 'destroy'),

  'sync-sweep': ([cleanupId = '']) => cleanUp(cleanupId, 'move'),

  async 'sync-leave'([placeId = '']) {
    const site = parseJob<Site & Cleanup>(process.env.GROUNDWORK_SITE ?? '');
    new Notes(site.cleanupId).leave(site, placeId);
  },
};
