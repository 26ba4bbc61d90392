import { Aspects, TerraformProvider, TerraformResource, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { storageTypeCreatedBy } from '../../proxmox/storage-types';
import { resolveTokens } from '../../cdktf/hcl-output';
import { ProviderRequirement, requireProvider } from '../../cdktf/providers';

const ID = 'groundwork-proxmox';

/** 0.100 brought the short names `proxmox_datastores` and `proxmox_download_file`. */
const BPG: ProviderRequirement = { name: 'proxmox', source: 'bpg/proxmox', minimum: '0.100.0' };

/** What the Proxmox constructs of one stack share. */
export class ProxmoxWiring extends Construct {
  static of(scope: Construct): ProxmoxWiring {
    const stack = TerraformStack.of(scope);
    return (stack.node.tryFindChild(ID) as ProxmoxWiring | undefined) ?? new ProxmoxWiring(stack);
  }

  private readonly providerNames = new Set<string>();
  private creators?: Array<{ address: string; id: string }>;

  private constructor(private readonly stack: TerraformStack) {
    super(stack, ID);
    // The user's provider may be added later, and its pinned version must stay as it is.
    Aspects.of(this).add({
      visit: (node) => {
        if (node === this && this.providerNames.has(BPG.name) && this.providers().length === 0)
          requireProvider(this, BPG);
      },
    });
    this.node.addValidation({ validate: () => [...new Set(this.providers().flatMap(unsuitability))] });
  }

  requireBpg(provider?: TerraformProvider): void {
    this.providerNames.add(provider?.terraformResourceType ?? BPG.name);
  }

  /** The addresses of this stack's resources that create or configure a datastore. Ask at synth. */
  creatorsOf(datastoreId: string): string[] {
    this.creators ??= this.stack.node
      .findAll()
      .filter(TerraformResource.isTerraformResource)
      .filter(({ terraformResourceType }) => storageTypeCreatedBy(terraformResourceType))
      .map((resource) => {
        const { terraformResourceType: type, friendlyUniqueId: name } = resource;
        const id = resolveTokens(this, resource.toTerraform().resource?.[type][name].id);
        return { address: `${type}.${name}`, id };
      });
    if (this.creators.length === 0) return [];
    const wanted = resolveTokens(this, datastoreId);
    return this.creators
      .filter(({ address, id }) => id === wanted || wanted.includes(`${address}.`))
      .map(({ address }) => address);
  }

  private providers(): TerraformProvider[] {
    return this.stack
      .allProviders()
      .filter(({ terraformResourceType }) => this.providerNames.has(terraformResourceType));
  }
}

function unsuitability({
  terraformProviderSource: source,
  terraformGeneratorMetadata,
}: TerraformProvider): string[] {
  const need = `SnippetFile and ProxmoxImage need ${BPG.source} ${BPG.minimum} or later`;
  if (/telmate\//i.test(source ?? '')) return [`${need}, and this stack uses ${source}.`];
  const version = terraformGeneratorMetadata?.providerVersion;
  const isOld = version && version.localeCompare(BPG.minimum, 'en', { numeric: true }) < 0;
  return isOld && /^\d/.test(version) ? [`${need}, and this stack's bindings are for ${version}.`] : [];
}
