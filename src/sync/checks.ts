import * as path from 'node:path';
import { UserError } from '../common/errors';

// Each check runs at synth for a literal, and again at apply, when tokens have their values.

/** Returns the path without repeated or final slashes. */
export function checkedHostPath(option: string, value: string): string {
  const refuse = (reason: string) => new UserError(`${option} ${JSON.stringify(value)} ${reason}`);
  if (!value.startsWith('/')) throw refuse('must be an absolute path on the host, such as "/srv/site".');
  if (/\p{Cc}/u.test(value)) throw refuse('holds a control character. Remove it.');
  if (value.split('/').includes('..')) throw refuse('holds "..". Give the path that it stands for.');
  const normalized = path.posix.normalize(value).replace(/\/$/, '');
  if (normalized === '') throw refuse('is the root folder. Name a folder below it.');
  return normalized;
}

const FORMS = {
  // Only an IPv6 address has colons, and then at least two.
  host: [
    /^(\w[\w.%-]*|[\da-f]*:[\da-f]*:[\da-f:.]*(%[\w.-]+)?)$/i,
    'a host name, an address without brackets, or an ssh_config alias ("port" and "user" are options of their own)',
  ],
  port: [/^[1-9]\d{0,4}$/, 'a port number'],
  user: [/^\w[\w.@\\$-]*$/, 'a user name'],
  account: [/^\w[\w.@-]*\$?$/, 'the name or number of a user or group'],
  variable: [/^[A-Za-z_]\w*$/, 'the name of an environment variable'],
} as const;

export function checkForm(option: string, form: keyof typeof FORMS, value: string | undefined): void {
  const [pattern, description] = FORMS[form];
  if (value === undefined || pattern.test(value)) return;
  // In place of a variable's name, people paste the secret itself.
  const shown = form === 'variable' ? '' : `, not ${JSON.stringify(value)}`;
  throw new UserError(`${option} must be ${description}${shown}.`);
}

/** The `type base64` of each key, from lines of a `.pub` file, of known_hosts or of `ssh-keyscan`. */
export function parseHostKeys(text: string): string[] {
  const lines = text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
  const keys = lines.map((line) => /^(?!\s*@)(?:.*\s)?((?:ssh|ecdsa|sk)-\S+)\s+(AAAA\S+)/.exec(line));
  if (keys.length > 0 && keys.every((key) => key !== null)) return keys.map((key) => `${key[1]} ${key[2]}`);
  throw new UserError(
    'hostKey must be a public key such as "ssh-ed25519 AAAA…", one per line, and not a fingerprint. ' +
      'The host has it in /etc/ssh/ssh_host_ed25519_key.pub.',
  );
}
