import { json } from 'node:stream/consumers';
import type { DownloadRequest } from '../../download/request';
import type { DownloadCheck } from '../../proxmox/check-download';
import { writeDisk } from '../../proxmox/disk/write-disk';
import { Actions } from './action';
import { producesFile } from './on-demand';

// Loaded late, since they bring the HTTP client, which most of the runner's actions do not need.
const lookUp = () =>
  require('../../proxmox/look-up-checksum') as typeof import('../../proxmox/look-up-checksum');
const downloadChecks = () =>
  require('../../proxmox/check-download') as typeof import('../../proxmox/check-download');

export const proxmoxActions: Actions = {
  /** Prints the digest that a publisher's sums file has for an image, so that the node can verify it. */
  async 'proxmox-checksum'() {
    const request = (await json(process.stdin)) as DownloadRequest;
    process.stdout.write(JSON.stringify(await lookUp().lookUpChecksum(request)));
  },

  'proxmox-check-download': producesFile<DownloadCheck>((check) =>
    downloadChecks().checkWholeDownload(check),
  ),

  /** A provisioner starts it, which has no standard input. */
  async 'proxmox-check-start'() {
    await downloadChecks().checkStartOfDownload(JSON.parse(process.env.GROUNDWORK_DOWNLOAD_CHECK!));
  },

  'cloud-init-disk': producesFile(writeDisk),
};
