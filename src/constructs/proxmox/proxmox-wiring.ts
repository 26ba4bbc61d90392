import { Aspects, Fn, TerraformProvider, TerraformResource, TerraformStack, Token } from 'cdktf';
import { Construct } from 'constructs';
import { storageTypeCreatedBy } from '../../proxmox/storage-types';
import { isObject } from '../../common/is-object';
import { resolveTokens } from '../../cdktf/hcl-output';
import { blocksOf, Body } from '../../cdktf/nested-block';
import { ProviderRequirement, requireProvider } from '../../cdktf/providers';

const ID = 'groundwork-proxmox';

/** 0.100 brought the short names `proxmox_datastores` and `proxmox_download_file`. */
const BPG: ProviderRequirement = { name: 'proxmox', source: 'bpg/proxmox', minimum: '0.100.0' };

const BPG_WITH_UPLOAD_MODE: ProviderRequirement = { ...BPG, minimum: '0.105.0' };

/** What the Proxmox constructs of one stack share. */
export class ProxmoxWiring extends Construct {
  static of(scope: Construct): ProxmoxWiring {
    const stack = TerraformStack.of(scope);
    return (stack.node.tryFindChild(ID) as ProxmoxWiring | undefined) ?? new ProxmoxWiring(stack);
  }

  private readonly providerNames = new Set<string>();
  private requirement = BPG;
  private creators?: Array<{ address: string; id: string }>;

  private constructor(private readonly stack: TerraformStack) {
    super(stack, ID);
    // The user's provider may be added later, and its pinned version must stay as it is.
    Aspects.of(this).add({
      visit: (node) => {
        if (node === this && this.providerNames.has(BPG.name) && this.providers().length === 0)
          requireProvider(this, this.requirement);
      },
    });
    this.node.addValidation({
      validate: () => [
        ...new Set(this.providers().flatMap((provider) => unsuitability(provider, this.requirement))),
      ],
    });
  }

  requireBpg(provider?: TerraformProvider): void {
    this.providerNames.add(provider?.terraformResourceType ?? BPG.name);
  }

  requireUploadMode(): void {
    this.requirement = BPG_WITH_UPLOAD_MODE;
  }

  /** The user as whom a provider logs in to the nodes, as far as synth can see it. Ask at synth. */
  sshUserOf(provider?: TerraformProvider): unknown {
    const configured = provider ?? this.providers().find(({ alias }) => !alias);
    const [settings] = Object.values(configured?.toTerraform().provider ?? {}).flat();
    const { ssh, username, api_token: apiToken } = isObject(settings) ? settings : ({} as Body);
    const { env } = process;
    const sshUser = blocksOf(ssh)[0]?.username || env.PROXMOX_VE_SSH_USERNAME || env.PM_VE_SSH_USERNAME;
    // The provider falls back on the name that logs in to the API, less its realm.
    const usesToken = apiToken || env.PROXMOX_VE_API_TOKEN;
    const apiUser = usesToken ? undefined : username || env.PROXMOX_VE_USERNAME;
    return sshUser || (typeof apiUser === 'string' ? withoutRealm(apiUser) : undefined);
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

function withoutRealm(user: string): string {
  if (!Token.isUnresolved(user)) return user.split('@')[0]!;
  // A variable may be null.
  return Fn.try([Fn.element(Fn.split('@', user), 0), '']);
}

function unsuitability(provider: TerraformProvider, { source, minimum }: ProviderRequirement): string[] {
  const need = `The Proxmox constructs of this stack need ${source} ${minimum} or later`;
  const theirSource = provider.terraformProviderSource ?? '';
  if (/telmate\//i.test(theirSource)) return [`${need}, and this stack uses ${theirSource}.`];
  const version = provider.terraformGeneratorMetadata?.providerVersion ?? '';
  const isOld = /^\d/.test(version) && version.localeCompare(minimum, 'en', { numeric: true }) < 0;
  return isOld ? [`${need}, and this stack's bindings are for ${version}. Raise it, and run cdktf get.`] : [];
}
