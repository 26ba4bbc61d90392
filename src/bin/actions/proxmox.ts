import type { DownloadRequest } from '../../download/request';
import { Actions } from './action';

export const proxmoxActions: Actions = {
  /** Prints the digest that a publisher's sums file has for an image, so that the node can verify it. */
  async 'proxmox-checksum'() {
    const { json } = require('node:stream/consumers') as typeof import('node:stream/consumers');
    const { lookUpChecksum } =
      require('../../proxmox/look-up-checksum') as typeof import('../../proxmox/look-up-checksum');
    const request = (await json(process.stdin)) as DownloadRequest;
    process.stdout.write(JSON.stringify(await lookUpChecksum(request)));
  },
};
