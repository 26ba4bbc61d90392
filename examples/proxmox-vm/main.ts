import { App, TerraformOutput, TerraformStack, TerraformVariable } from 'cdktf';
import {
  Checksum,
  DatastoreAspect,
  Inventory,
  ProxmoxImage,
  SnippetContent,
  SnippetFile,
  SnippetRole,
  SyncedDirectory,
  Target,
} from 'cdktf-groundwork';
import { networkDevice, ProxmoxProvider, Vm } from './proxmox';

const nodeName = 'pve';
const [address, gateway] = ['192.0.2.10', '192.0.2.1'];

const app = new App();
new DatastoreAspect(app, { inventory: Inventory.fromFile('datastores.json') });

const stack = new TerraformStack(app, 'proxmox-vm');
// The endpoint and the API token come from PROXMOX_VE_* variables. Snippets also need SSH.
new ProxmoxProvider(stack, 'proxmox', { ssh: { username: 'root', agent: true } });
const publicKey = new TerraformVariable(stack, 'ssh_public_key', { type: 'string' });

const images = 'https://cloud.debian.org/images/cloud/trixie/latest';
const debian = new ProxmoxImage(stack, 'debian', {
  nodeName,
  datastoreId: 'local',
  url: `${images}/debian-13-genericcloud-amd64.qcow2`,
  checksum: Checksum.fromUrl(`${images}/SHA512SUMS`),
});

// Vendor data keeps the user and the key that Proxmox generates. An edit keeps the VM.
const vendorData = new SnippetFile(stack, 'vendor-data', {
  nodeName,
  datastoreId: 'local',
  role: SnippetRole.VENDOR_DATA,
  content: SnippetContent.cloudConfig({
    package_update: true,
    packages: ['nginx', 'qemu-guest-agent'],
    // The provider waits for the agent, so it starts last.
    runcmd: ['chown deploy /var/www/html', 'systemctl start qemu-guest-agent'],
  }),
});

const vm = new Vm(stack, 'web', {
  name: 'web',
  node_name: nodeName,
  agent: { enabled: true },
  memory: { dedicated: 1024 },
  serial_device: [{ device: 'socket' }],
  network_device: [networkDevice({ bridge: 'vmbr0' })],
  disk: [{ interface: 'virtio0', datastore_id: 'local-lvm', size: 8, import_from: debian.diskImportFrom }],
  initialization: {
    vendor_data_file_id: vendorData.fileId,
    user_account: { username: 'deploy', keys: [publicKey.stringValue] },
    ip_config: [{ ipv4: { address: `${address}/24`, gateway } }],
  },
});

new SyncedDirectory(stack, 'site', {
  source: 'site',
  destination: '/var/www/html',
  // A replaced VM has the same address and a new MAC address, which sends the files again.
  target: Target.ssh({
    host: address,
    user: 'deploy',
    hostId: vm.getStringAttribute('network_device[0].mac_address'),
  }),
  dependsOn: [vm],
});

new TerraformOutput(stack, 'url', { value: `http://${address}/` });

app.synth();
