import * as fs from 'node:fs';
import { DownloadJob, DownloadRequest } from '../../download/request';
import { explainGone } from '../../locks/images';
import { Actions } from './action';
import { noteActions, producesFile } from './on-demand';

export const downloadActions: Actions = {
  ...noteActions,

  'image-fetch': producesFile(fetchImage),

  /** Takes the name of a job's file in place of the request, since a data source's input reaches the state. */
  'image-fetch-job': producesFile<string>((file, target) => {
    const job: Required<DownloadJob> = JSON.parse(fs.readFileSync(file, 'utf8'));
    return fetchImage(job.request, target);
  }),
};

async function fetchImage(request: DownloadRequest & { isLocked?: boolean }, target: string): Promise<void> {
  // Loaded late, since every plan starts the other actions.
  const { obtainImage } = require('../../download/obtain') as typeof import('../../download/obtain');
  try {
    await obtainImage(request, { stackFolder: '.', target });
  } catch (error) {
    throw request.isLocked ? explainGone(error) : error;
  }
}
