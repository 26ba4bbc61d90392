import { randomUUID } from 'node:crypto';
import { writeFileAtomically } from '../../common/write-file';
import { DownloadRequest } from '../../download/request';
import { Actions } from './action';
import { producesFile } from './on-demand';

export const downloadActions: Actions = {
  /** Tells this plan from all others. */
  async 'image-nonce'() {
    process.stdout.write(randomUUID());
  },

  /** Terraform starts this during a plan only if no consumer of the image has a change. */
  async 'image-idle'([marker = '', nonce = '']) {
    writeFileAtomically(marker, nonce);
  },

  'image-fetch': producesFile<DownloadRequest>((request, target) => {
    // Loaded late, since every plan starts the other actions.
    const { obtainImage } = require('../../download/obtain') as typeof import('../../download/obtain');
    return obtainImage(request, { stackFolder: '.', target });
  }),
};
