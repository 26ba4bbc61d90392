import { Lazy, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';

export interface ProviderRequirement {
  readonly name: string;
  readonly source: string;
  /** The first version that has what we use, as three numbers. */
  readonly minimum: string;
}

/** 2.7 brought the `local_command` data source and ephemeral resource. */
export const LOCAL_PROVIDER: ProviderRequirement = {
  name: 'local',
  source: 'hashicorp/local',
  minimum: '2.7.0',
};
export const NULL_PROVIDER: ProviderRequirement = {
  name: 'null',
  source: 'hashicorp/null',
  minimum: '3.0.0',
};

/**
 * Adds a provider to the stack's `required_providers`, without a provider block, so that it never
 * collides with one that the user adds before or after. The user's own source and constraint are kept,
 * except for a pin below the minimum, which the prebuilt bindings have.
 */
export function requireProvider(scope: Construct, { name, source, minimum }: ProviderRequirement): void {
  const stack = TerraformStack.of(scope);
  const usersOwn = () => stack.allProviders().find((provider) => provider.terraformResourceType === name);
  const constraint = () => {
    const theirs = usersOwn()?.terraformGeneratorMetadata?.providerVersionConstraint;
    const pin = /^=?\s*(\d[\d.]*)$/.exec(theirs ?? '')?.[1];
    if (pin) return pin.localeCompare(minimum, 'en', { numeric: true }) < 0 ? `>= ${minimum}` : theirs;
    return theirs ? `${theirs}, >= ${minimum}` : `>= ${minimum}`;
  };
  stack.addOverride(`terraform.required_providers.${name}`, {
    source: Lazy.stringValue({ produce: () => usersOwn()?.terraformProviderSource ?? source }),
    version: Lazy.stringValue({ produce: constraint }),
  });
}
