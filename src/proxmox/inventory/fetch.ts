import { Agent, EnvHttpProxyAgent } from 'undici';
import { errorCode, errorMessage, UserError } from '../../common/errors';
import { allowSlowHandshakes } from '../../common/slow-networks';
import { parseHttpUrl } from '../../download/url';
import { Datastore, parseFlag } from './datastore';
import { parseInventoryJson } from './json';
import { EMPTY_LIST_ADVICE } from './read';

const TIMEOUT_MILLISECONDS = 30_000;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;
const TLS_VERSIONS = { '1.0': 'TLSv1', '1.1': 'TLSv1.1', '1.2': 'TLSv1.2', '1.3': 'TLSv1.3' } as const;

export interface FetchOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly endpoint?: string;
  /** A PEM certificate to trust in place of the public authorities. */
  readonly authority?: string;
}

type Setting = (name: string) => string | undefined;
type Call = (path: string, headers: Record<string, string>, form?: Record<string, string>) => Promise<string>;

/** Asks a cluster for its storage configuration, with the settings that the bpg provider reads. */
export async function fetchDatastores({ env, endpoint, authority }: FetchOptions): Promise<Datastore[]> {
  const setting: Setting = (name) => env[`PROXMOX_VE_${name}`] || env[`PM_VE_${name}`] || undefined;
  const base = apiBase(endpoint ?? setting('ENDPOINT'));
  const tls = tlsOptions(setting, authority);
  const options = { connect: tls, maxResponseSize: MAX_REPLY_BYTES };
  allowSlowHandshakes();
  // Go, and so the provider, never sends loopback traffic through a proxy.
  const dispatcher = /^(localhost|127\.[\d.]+|\[::1\])$/.test(base.hostname)
    ? new Agent(options)
    : new EnvHttpProxyAgent({ ...options, requestTls: tls });

  const call: Call = async (path, headers, form) => {
    try {
      const { statusCode, body } = await dispatcher.request({
        origin: base.origin,
        path: new URL(path, base).pathname,
        method: form ? 'POST' : 'GET',
        headers: form ? { 'content-type': 'application/x-www-form-urlencoded' } : headers,
        body: form && new URLSearchParams(form).toString(),
        signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
      });
      const text = await body.text();
      if (statusCode === 200 && text.startsWith('{')) return text;
      throw refusal(base, statusCode);
    } catch (error) {
      throw error instanceof UserError ? error : unreachable(base, error);
    }
  };

  try {
    const reply = await call('storage', await authenticate(setting, call));
    const datastores = parseInventoryJson(reply, `${base}storage`);
    if (datastores.length === 0) throw emptyList(setting);
    return datastores;
  } finally {
    await dispatcher.destroy();
  }
}

function apiBase(endpoint: string | undefined): URL {
  if (!endpoint) {
    throw new UserError('Set PROXMOX_VE_ENDPOINT or give --endpoint, such as https://pve.example.com:8006/.');
  }
  const url = parseHttpUrl(endpoint.trim(), 'The endpoint');
  if (url.protocol !== 'https:') throw new UserError('The endpoint must start with https://.');
  return new URL(`${url.origin}${url.pathname.replace(/(\/api2\/json)?\/*$/, '')}/api2/json/`);
}

function tlsOptions(setting: Setting, ca: string | undefined) {
  const minVersion = TLS_VERSIONS[(setting('MIN_TLS') ?? '1.3') as keyof typeof TLS_VERSIONS];
  if (!minVersion) throw new UserError('PROXMOX_VE_MIN_TLS must be 1.0, 1.1, 1.2 or 1.3.');
  // A certificate that was asked for by name is always checked.
  return { ca, minVersion, rejectUnauthorized: ca !== undefined || !parseFlag(setting('INSECURE')) };
}

/** In the provider's order: a token, then a ticket, then a password. */
async function authenticate(setting: Setting, call: Call): Promise<Record<string, string>> {
  const token = setting('API_TOKEN')?.trim();
  if (token) {
    if (/^[ -~]+![\w.-]+=[!-~]+$/.test(token)) return { authorization: `PVEAPIToken=${token}` };
    throw new UserError('PROXMOX_VE_API_TOKEN must have the form user@realm!name=secret.');
  }
  return { cookie: `PVEAuthCookie=${setting('AUTH_TICKET') ?? (await logIn(setting, call))}` };
}

async function logIn(setting: Setting, call: Call): Promise<string> {
  const username = setting('USERNAME');
  const password = setting('PASSWORD');
  const otp = setting('OTP');
  if (!username || !password) {
    throw new UserError(
      'Set PROXMOX_VE_API_TOKEN, or PROXMOX_VE_AUTH_TICKET, or PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD.',
    );
  }
  const { data } = JSON.parse(await call('access/ticket', {}, { username, password, ...(otp && { otp }) }));
  if (data?.NeedTFA) throw new UserError(`${username} needs a second factor. Use an API token.`);
  return String(data?.ticket);
}

function refusal(base: URL, status: number): UserError {
  if (status === 401) return new UserError(`${base.host} refused the credentials (401).`);
  const reply = status === 200 ? 'something other than JSON' : `status ${status}`;
  return new UserError(`${base} answered with ${reply}. Is this the address of a Proxmox VE node?`);
}

function unreachable(base: URL, error: unknown): UserError {
  const code = errorCode(error) ?? '';
  const advice = /CERT|SIGNATURE/.test(code)
    ? " To trust the cluster's own authority, copy /etc/pve/pve-root-ca.pem from a node and give it as " +
      '--ca-file. PROXMOX_VE_INSECURE=true turns the check off.'
    : '';
  return new UserError(`Cannot read from ${base.host}: ${errorMessage(error) || code}.${advice}`);
}

function emptyList(setting: Setting): UserError {
  const token = setting('API_TOKEN')?.trim().split('=')[0];
  const user = token?.split('!')[0] ?? setting('USERNAME') ?? 'USER@REALM';
  const grants = [`--users '${user}'`, ...(token ? [`--tokens '${token}'`] : [])];
  return new UserError(
    [
      `The cluster lists no datastore, so nothing was written. ${EMPTY_LIST_ADVICE} On a node, run:`,
      ...grants.map((grantee) => `  pveum acl modify /storage ${grantee} --roles PVEAuditor`),
    ].join('\n'),
  );
}
