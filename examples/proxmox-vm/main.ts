import { App, TerraformOutput, TerraformStack, TerraformVariable, Token } from 'cdktf';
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
import { ProxmoxProvider, VirtualEnvironmentVm } from './proxmox';

const nodeName = 'pve';
const address = '192.0.2.10';
const gateway = '192.0.2.1';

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

// Terraform wants every setting of a network device, and the bindings leave out those that are not set.
const unset = Token.nullValue();
const networkDefaults = {
  disconnected: unset,
  enabled: unset,
  firewall: unset,
  macAddress: Token.asString(unset),
  model: Token.asString(unset),
  mtu: Token.asNumber(unset),
  queues: Token.asNumber(unset),
  rateLimit: Token.asNumber(unset),
  trunks: Token.asString(unset),
  vlanId: Token.asNumber(unset),
};

const vm = new VirtualEnvironmentVm(stack, 'web', {
  name: 'web',
  nodeName,
  agent: { enabled: true },
  memory: { dedicated: 1024 },
  serialDevice: [{ device: 'socket' }],
  networkDevice: [{ ...networkDefaults, bridge: 'vmbr0' }],
  disk: [{ interface: 'virtio0', datastoreId: 'local-lvm', size: 8 }],
  initialization: {
    vendorDataFileId: vendorData.fileId,
    userAccount: { username: 'deploy', keys: [publicKey.stringValue] },
    ipConfig: [{ ipv4: { address: `${address}/24`, gateway } }],
  },
});
debian.attachTo(vm, 'virtio0');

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
