// Just enough of bpg/proxmox to synthesize offline, with Terraform's own attribute names.
// `cdktf get` generates the full bindings.
import { TerraformProvider, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';

type Attributes = Record<string, unknown>;

const terraformGeneratorMetadata = { providerName: 'proxmox', providerVersionConstraint: '~> 0.111' };

export class ProxmoxProvider extends TerraformProvider {
  constructor(scope: Construct, id: string, attributes: Attributes) {
    super(scope, id, {
      terraformResourceType: 'proxmox',
      terraformProviderSource: 'bpg/proxmox',
      terraformGeneratorMetadata,
    });
    for (const [name, value] of Object.entries(attributes)) this.addOverride(name, value);
  }
}

export class Vm extends TerraformResource {
  constructor(scope: Construct, id: string, attributes: Attributes) {
    super(scope, id, { terraformResourceType: 'proxmox_virtual_environment_vm', terraformGeneratorMetadata });
    for (const [name, value] of Object.entries(attributes)) this.addOverride(name, value);
  }
}

/** In JSON, Terraform wants every setting of a network device, even those that are not set. */
export function networkDevice(attributes: Attributes): Attributes {
  const names = 'bridge disconnected enabled firewall mac_address model mtu queues rate_limit trunks vlan_id';
  return Object.fromEntries(names.split(' ').map((name) => [name, attributes[name] ?? null]));
}
