import { spawnSync } from 'node:child_process';
import { UserError } from '../../common/errors';

/** What the user's ssh_config says about one host, by lower-case keyword. */
export type SshConfig = Map<string, string>;

export function readSshConfig(args: string[]): SshConfig {
  const { stdout, stderr, status, error } = spawnSync('ssh', ['-G', ...args], { encoding: 'utf8' });
  if (error) throw new UserError(`The OpenSSH client, "ssh", must be on the PATH (${error.message}).`);
  if (status !== 0) throw new UserError(`ssh refuses its configuration:\n${stderr.trim()}`);
  return new Map([...stdout.matchAll(/^(\S+) (.*?)\r?$/gm)].map(([, name, value]) => [name!, value!]));
}

export function options(values: Record<string, string | number | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : ['-o', `${name}=${value}`],
  );
}

/** Those of the options that this client has. An older one would refuse the others. */
export function ifKnown(config: SshConfig, values: Record<string, string>): string[] {
  return options(
    Object.fromEntries(Object.entries(values).filter(([name]) => config.has(name.toLowerCase()))),
  );
}

/** ssh splits an option at spaces, and expands `%` in it. */
export function pathOption(path: string): string {
  // Clients before 8.7 take a backslash literally, and later ones as an escape.
  const portable = process.platform === 'win32' ? path.replaceAll('\\', '/') : path;
  return `"${portable.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

/** The user's own ciphers, with AES-GCM first: it is as strong as the default and much faster. */
export function fastestCiphersFirst(config: SshConfig): string | undefined {
  const isFast = (cipher: string) => Number(cipher.startsWith('aes256-gcm'));
  return config
    .get('ciphers')
    ?.split(',')
    .sort((a, b) => isFast(b) - isFast(a))
    .join(',');
}
