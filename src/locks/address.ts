export type Engine = 'terraform' | 'tofu';

export const ENGINES = {
  terraform: { title: 'Terraform', host: 'registry.terraform.io', other: 'tofu' },
  tofu: { title: 'OpenTofu', host: 'registry.opentofu.org', other: 'terraform' },
} as const;

export const BUILT_IN_PROVIDER = 'terraform.io/builtin/terraform';

const NAME = '[\\p{L}\\d](?:[\\p{L}\\d_-]*[\\p{L}\\d])?';
const SOURCE = new RegExp(`^(?:(?:([\\p{L}\\d][\\p{L}\\d.-]*(?::\\d+)?)/)?(${NAME})/)?(${NAME})$`, 'u');

/** The engine that a program such as `/opt/bin/tofu` is. */
export function engineOf(program: string | undefined): Engine {
  return /tofu[^\\/]*$/i.test(program ?? '') ? 'tofu' : 'terraform';
}

/** `host/namespace/type` as lock files spell it, or nothing if `source` is no provider source. */
export function providerAddress(source: string, engine: Engine): string | undefined {
  const [, host = ENGINES[engine].host, namespace = 'hashicorp', type] =
    SOURCE.exec(source.toLowerCase()) ?? [];
  return type && `${host.replace(/:443$/, '')}/${namespace}/${type}`;
}

/** The address that the other engine gives to a source without a host. */
export function otherEnginesAddress(address: string, engine: Engine): string | undefined {
  const { host, other } = ENGINES[engine];
  return address.startsWith(`${host}/`) ? address.replace(host, ENGINES[other].host) : undefined;
}

export function providerType(address: string): string {
  return address.slice(address.lastIndexOf('/') + 1);
}

/** By host, then namespace, then type. */
export function compareAddresses(a: string, b: string): number {
  const key = (address: string) => Buffer.from(address.replaceAll('/', '\0'));
  return key(a).compare(key(b));
}
