// An app of VMs and variables. Usage: node aspects-app.cjs VMS VARIABLES [tfvars] [platforms] [datastores]
// It prints the seconds spent on loading the library, on creating the aspects and on their checks.
const { App, TerraformProvider, TerraformResource, TerraformStack, TerraformVariable } = require('cdktf');

const [vms, variables] = process.argv.slice(2, 4).map(Number);
const aspects = process.argv.slice(4);

const CREATE = {
  tfvars: ({ TfvarsAspect }, app) => new TfvarsAspect(app),
  platforms: ({ PlatformsAspect }, app) =>
    new PlatformsAspect(app, { platforms: ['linux_amd64', 'darwin_arm64'], mirrors: ['plugins'] }),
  datastores: ({ DatastoreAspect, Inventory }, app) =>
    new DatastoreAspect(app, { inventory: Inventory.fromFile('storage.cfg') }),
};

const validated = (type, condition) => (name) => ({
  type,
  validation: [{ condition: `\${${condition.replaceAll('SELF', `var.${name}`)}}`, errorMessage: 'Invalid.' }],
});
/** In the order of the values in the suite's terraform.tfvars. */
const DECLARATIONS = [
  validated('string', 'can(regex("^[a-z][a-z0-9-]+$", SELF))'),
  validated('number', 'SELF >= 512 && SELF <= 65536'),
  () => ({ type: 'list(string)', default: [] }),
  () => ({ type: 'map(object({ port = number, public = optional(bool, false) }))' }),
];

class Provider extends TerraformProvider {
  synthesizeAttributes() {
    return { ssh: { agent: true } };
  }
}

class Resource extends TerraformResource {
  constructor(scope, id, type, attributes) {
    super(scope, id, { terraformResourceType: `proxmox_virtual_environment_${type}` });
    this.synthesizeAttributes = () => ({ node_name: 'pve', ...attributes });
  }
}

let seconds = 0;
function timed(action) {
  const start = performance.now();
  action();
  seconds += (performance.now() - start) / 1000;
}

const app = new App({ stackTraces: false });
timed(() => aspects.forEach((name) => CREATE[name](require('cdktf-groundwork'), app)));
// The checks run when synth writes the manifest.
const writeManifest = app.manifest.writeToFile.bind(app.manifest);
app.manifest.writeToFile = () => timed(writeManifest);

const stack = new TerraformStack(app, 'main');
new Provider(stack, 'proxmox', {
  terraformResourceType: 'proxmox',
  terraformProviderSource: 'bpg/proxmox',
  terraformGeneratorMetadata: { providerName: 'proxmox', providerVersionConstraint: '0.111.1' },
});
const declared = Array.from({ length: variables }, (_, index) => {
  const name = `v${index}`;
  return new TerraformVariable(stack, name, DECLARATIONS[index % DECLARATIONS.length](name));
});
const userData = new Resource(stack, 'user-data', 'file', {
  datastore_id: 'local',
  content_type: 'snippets',
  source_raw: { file_name: 'web.yaml', data: '#cloud-config\npackages: [nginx]\n' },
});
for (let index = 0; index < vms; index++) {
  new Resource(stack, `vm${index}`, 'vm', {
    vm_id: 100 + index,
    name: declared[(index * DECLARATIONS.length) % variables].stringValue,
    disk: [{ datastore_id: 'local-lvm', interface: 'scsi0', size: 20 }],
    initialization: { datastore_id: 'local-lvm', user_data_file_id: 'local:snippets/web.yaml' },
    depends_on: [userData.fqn],
  });
}
app.synth();
console.log(JSON.stringify({ seconds }));
