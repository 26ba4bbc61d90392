import type { Cleanup, Site, SyncJob } from '../../sync/job';
import { Actions } from './action';

const jobs = () => require('../../sync/job') as typeof import('../../sync/job');
const cleaning = () => require('../../sync/clean-up') as typeof import('../../sync/clean-up');

function printAndExit(text: string): void {
  process.stdout.write(text, () => process.exit());
}

export const syncActions: Actions = {
  async sync([file = '']) {
    const { readJob, VALUE_VARIABLE } = jobs();
    const job = readJob<SyncJob>(file, (index) => process.env[VALUE_VARIABLE + index]);
    // They may be secrets, which ssh and local hooks must not inherit.
    for (const name of Object.keys(process.env))
      if (name.startsWith(VALUE_VARIABLE)) delete process.env[name];
    await (require('../../sync/sync') as typeof import('../../sync/sync')).sync(job);
    // Terraform would wait while Node takes a large heap apart.
    printAndExit('');
  },

  async 'sync-probe'([file = '', ...values]) {
    const { probeDrift } = require('../../sync/drift') as typeof import('../../sync/drift');
    const token = await probeDrift(jobs().readJob(file, (index) => values[index]));
    // A session that has outlasted the probe's deadline must not hold up the plan.
    printAndExit(token);
  },

  'sync-clean-up': ([cleanupId = '']) => cleaning().cleanUp(cleanupId, 'destroy'),

  'sync-sweep': ([cleanupId = '']) => cleaning().cleanUp(cleanupId, 'move'),

  async 'sync-leave'([placeId = '']) {
    const { Notes } = require('../../sync/notes') as typeof import('../../sync/notes');
    const site = jobs().parseJob<Site & Cleanup>(process.env.GROUNDWORK_SITE ?? '');
    new Notes(site.cleanupId).leave(site, placeId);
  },
};
