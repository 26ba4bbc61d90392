import { App, TerraformProvider, TerraformResource, TerraformStack } from 'cdktf';
import { Finding, Findings } from 'cdktf-groundwork';
import { temporaryFolder } from '../../support/files';

/** What `cdktf get` would generate, with attributes under their Terraform names. */
export class Provider extends TerraformProvider {
  constructor(
    scope,
    private readonly attributes: any = {},
    { source = 'bpg/proxmox', version = '0.111.1' } = {},
  ) {
    super(scope, `provider-${attributes.alias ?? 'default'}`, {
      terraformResourceType: 'proxmox',
      terraformProviderSource: source,
      terraformGeneratorMetadata: { providerName: 'proxmox', providerVersion: version },
    });
  }

  get alias() {
    return this.attributes.alias;
  }

  synthesizeAttributes() {
    return this.attributes;
  }

  synthesizeHclAttributes() {
    return withHclTypes(this.attributes);
  }
}

export class Resource extends TerraformResource {
  constructor(
    scope,
    id: string,
    type: string,
    private readonly attributes: any,
    meta = {},
  ) {
    super(scope, id, { terraformResourceType: `proxmox_${type}`, ...meta });
  }

  get id() {
    return this.getStringAttribute('id');
  }

  synthesizeAttributes() {
    return { ...this.attributes };
  }

  synthesizeHclAttributes() {
    return withHclTypes(this.attributes);
  }
}

export function vm(scope, attributes = {}, { id = 'vm', ...meta }: any = {}) {
  const defaults = { node_name: 'pve', vm_id: 100, started: false };
  return new Resource(scope, id, 'virtual_environment_vm', { ...defaults, ...attributes }, meta);
}

function withHclTypes(attributes: object) {
  const typed = (value) =>
    typeof value === 'object'
      ? { isBlock: true, type: 'list', value: [value].flat().map(withHclTypes) }
      : { type: 'simple', storageClassType: typeof value, value };
  const defined = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return Object.fromEntries(defined.map(([name, value]) => [name, typed(value)]));
}

/** Synthesizes an app that has the stack `main`, and returns what was found, errors included. */
export function findingsOf(define: (stack: TerraformStack, app: App) => unknown): Finding[] {
  const app = new App({ outdir: temporaryFolder(), stackTraces: false });
  define(new TerraformStack(app, 'main'), app);
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  try {
    app.synth();
  } catch (error) {
    if (!error.message.startsWith('Synthesis found')) throw error;
  } finally {
    warn.mockRestore();
  }
  return Findings.of(app).all;
}

export function ruleIds(findings: Finding[]): string[] {
  return findings.map(({ ruleId, severity }) => (severity === 'unknown' ? `${ruleId}?` : ruleId));
}

export function newStack(name = 'main'): TerraformStack {
  return new TerraformStack(new App({ outdir: temporaryFolder(), stackTraces: false }), name);
}
