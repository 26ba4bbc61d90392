import * as fs from 'node:fs';
import { Command } from 'commander';
import { errorMessage, UserError } from '../../common/errors';
import { writeFileAtomically } from '../../common/write-file';
import { Datastore } from '../../proxmox/inventory/datastore';
import { fetchDatastores } from '../../proxmox/inventory/fetch';
import { formatInventory } from '../../proxmox/inventory/json';
import { readInventory } from '../../proxmox/inventory/read';

interface Options {
  readonly output: string;
  readonly endpoint?: string;
  readonly caFile?: string;
  readonly check?: boolean;
  readonly json?: boolean;
}

export const datastoresCommand = new Command('datastores')
  .description("Fetch a Proxmox cluster's datastores into an inventory for DatastoreAspect")
  .option('-o, --output <file>', 'the inventory to write', 'datastores.json')
  .option('--endpoint <url>', "the cluster's address, in place of PROXMOX_VE_ENDPOINT")
  .option('--ca-file <file>', "a certificate authority to trust, such as the cluster's pve-root-ca.pem")
  .option('--check', 'write nothing, and fail if the inventory differs from the cluster')
  .option('--json', 'print the inventory as JSON')
  .addHelpText(
    'after',
    '\nCredentials come from PROXMOX_VE_API_TOKEN, or PROXMOX_VE_AUTH_TICKET, or PROXMOX_VE_USERNAME and\n' +
      'PROXMOX_VE_PASSWORD. PROXMOX_VE_INSECURE and PROXMOX_VE_MIN_TLS work as they do for the provider.',
  )
  .action(async ({ output, endpoint, caFile, check, json }: Options) => {
    const authority = caFile && explainFailure(`read ${caFile}`, () => fs.readFileSync(caFile, 'utf8'));
    const datastores = await fetchDatastores({ env: process.env, endpoint, authority });
    const inventory = formatInventory(datastores);
    if (!json) process.stdout.write(table(datastores));
    if (!check) {
      explainFailure(`write ${output}`, () => writeFileAtomically(output, inventory));
      if (!json) console.log(`\nWrote ${output}. It holds no secrets and can be committed.`);
    } else if (formatInventory(readInventory(output)) !== inventory) {
      throw new UserError(`${output} differs from the cluster. Run this command without --check.`);
    }
    if (json) process.stdout.write(inventory);
  });

function explainFailure<T>(attempt: string, act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw new UserError(`Cannot ${attempt}: ${errorMessage(error)}`);
  }
}

function table(datastores: Datastore[]): string {
  const rows = [
    ['DATASTORE', 'TYPE', 'CONTENT', 'NODES', ''],
    ...datastores.map(({ id, type, content, nodes, shared, disabled }) => [
      id,
      type,
      content?.join(',') || '-',
      nodes?.join(',') ?? 'all',
      [shared && 'shared', disabled && 'disabled'].filter(Boolean).join(', '),
    ]),
  ];
  const width = (column: number) => Math.max(...rows.map((row) => row[column]!.length));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(width(column))).join('  '));
  return lines.map((line) => `${line.trimEnd()}\n`).join('');
}
