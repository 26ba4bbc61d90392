// Just enough of bpg/proxmox to synthesize offline, with the names and shapes that `cdktf get` generates.
import { IResolvable, TerraformMetaArguments, TerraformProvider, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';

type Flag = boolean | IResolvable;

const terraformGeneratorMetadata = { providerName: 'proxmox', providerVersionConstraint: '~> 0.111' };

export interface ProxmoxProviderConfig {
  readonly endpoint?: string;
  readonly ssh?: { readonly username?: string; readonly agent?: Flag };
}

export class ProxmoxProvider extends TerraformProvider {
  constructor(
    scope: Construct,
    id: string,
    private readonly config: ProxmoxProviderConfig = {},
  ) {
    super(scope, id, {
      terraformResourceType: 'proxmox',
      terraformProviderSource: 'bpg/proxmox',
      terraformGeneratorMetadata,
    });
  }

  protected override synthesizeAttributes() {
    return withTerraformNames(this.config);
  }
}

export interface VirtualEnvironmentVmConfig extends TerraformMetaArguments {
  readonly nodeName: string;
  readonly name?: string;
  readonly machine?: string;
  readonly hookScriptFileId?: string;
  readonly agent?: { readonly enabled?: Flag };
  readonly memory?: { readonly dedicated?: number };
  readonly cdrom?: { readonly fileId?: string; readonly interface?: string };
  readonly serialDevice?: Array<{ readonly device?: string }>;
  readonly networkDevice?: Array<{
    readonly bridge?: string;
    readonly disconnected?: Flag;
    readonly enabled?: Flag;
    readonly firewall?: Flag;
    readonly macAddress?: string;
    readonly model?: string;
    readonly mtu?: number;
    readonly queues?: number;
    readonly rateLimit?: number;
    readonly trunks?: string;
    readonly vlanId?: number;
  }>;
  readonly disk?: Array<{
    readonly interface: string;
    readonly datastoreId?: string;
    readonly size?: number;
    readonly fileFormat?: string;
    readonly fileId?: string;
    /** Not `importFrom`, which is a method of every resource. */
    readonly importFromAttribute?: string;
  }>;
  readonly initialization?: {
    readonly datastoreId?: string;
    readonly userDataFileId?: string;
    readonly vendorDataFileId?: string;
    readonly networkDataFileId?: string;
    readonly metaDataFileId?: string;
    readonly userAccount?: { readonly username?: string; readonly keys?: string[] };
    readonly ipConfig?: Array<{ readonly ipv4?: { readonly address?: string; readonly gateway?: string } }>;
  };
}

export class VirtualEnvironmentVm extends TerraformResource {
  private readonly attributes: object;

  constructor(scope: Construct, id: string, config: VirtualEnvironmentVmConfig) {
    const { connection, count, dependsOn, forEach, lifecycle, provider, provisioners, ...attributes } =
      config;
    super(scope, id, {
      terraformResourceType: 'proxmox_virtual_environment_vm',
      terraformGeneratorMetadata,
      ...{ connection, count, dependsOn, forEach, lifecycle, provider, provisioners },
    });
    this.attributes = attributes;
  }

  protected override synthesizeAttributes() {
    return withTerraformNames(this.attributes);
  }

  protected override synthesizeHclAttributes(): never {
    throw new Error('synth --hcl needs the generated bindings. See README.md.');
  }
}

function withTerraformNames(block: object): Record<string, unknown> {
  const nameOf = (key: string) =>
    key.replace(/Attribute$/, '').replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  const converted = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(converted);
    return value?.constructor === Object ? withTerraformNames(value) : value;
  };
  return Object.fromEntries(Object.entries(block).map(([key, value]) => [nameOf(key), converted(value)]));
}
