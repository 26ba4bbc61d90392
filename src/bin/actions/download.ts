import * as fs from 'node:fs';
import { writeFileAtomically } from '../../common/write-file';
import { Actions } from './action';

export const downloadActions: Actions = {
  /** Tells this plan from all others. */
  async 'image-nonce'() {
    process.stdout.write(require('node:crypto').randomUUID());
  },

  /** Terraform starts this during a plan only if no consumer of the image has a change. */
  async 'image-idle'([marker = '', nonce = '']) {
    writeFileAtomically(marker, nonce);
  },

  async 'image-fetch'([target, marker, nonce]) {
    const { text } = require('node:stream/consumers') as typeof import('node:stream/consumers');
    const request = JSON.parse(await text(process.stdin));
    if (marker && fs.existsSync(marker) && fs.readFileSync(marker, 'utf8') === nonce) return;
    const { obtainImage } = require('../../download/obtain') as typeof import('../../download/obtain');
    await obtainImage(request, { stackFolder: '.', target });
  },
};
