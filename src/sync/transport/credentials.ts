import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../common/errors';
import { expandHome } from '../../common/expand-home';
import { Login } from '../job';
import { Scratch } from './scratch';
import { options, pathOption } from './ssh-config';

/** Only our own ssh gets an answer, and not one that ssh_config starts for a jump host. */
const ASKPASS = `#!/bin/sh
[ "$PPID" = "$GROUNDWORK_SSH_PID" ] && printf '%s\\n' "$GROUNDWORK_PASSWORD"
`;

export function passwordOf(login: Login): string | undefined {
  return login.password ?? fromEnvironment('passwordEnv', login.passwordEnv);
}

/** The options that offer the login's key. Key text goes to an agent of our own, and never to disk. */
export async function offerKey(login: Login, scratch: Scratch, name: string): Promise<string[]> {
  if (login.privateKeyPath !== undefined) {
    const file = expandHome(login.privateKeyPath);
    // Beside a key in an agent or on a hardware token, the public half is enough.
    if (!fs.existsSync(file) && !fs.existsSync(`${file}.pub`)) {
      throw new UserError(`privateKeyPath names ${path.resolve(file)}, which does not exist.`);
    }
    return options({ IdentityFile: pathOption(file), IdentitiesOnly: 'yes' });
  }
  const key = login.privateKey ?? fromEnvironment('privateKeyEnv', login.privateKeyEnv);
  if (key === undefined) return [];
  requirePosix('A key given as text');
  const socket = await scratch.startAgent(name);
  const { status, stderr } = spawnSync('ssh-add', ['-q', '-'], {
    // CI systems and editors change line endings, and drop the last one.
    input: `${key.trim().replaceAll('\r', '')}\n`,
    env: { ...process.env, SSH_AUTH_SOCK: socket, SSH_ASKPASS: 'false', SSH_ASKPASS_REQUIRE: 'force' },
  });
  if (status !== 0) {
    throw new UserError(
      'The private key cannot be used. It must be a whole OpenSSH or PEM private key without a passphrase; ' +
        `load one with a passphrase into your agent instead.\n${stderr ?? ''}`.trim(),
    );
  }
  return options({ IdentityAgent: pathOption(socket), IdentitiesOnly: 'no', ForwardAgent: 'no' });
}

/** How to start ssh so that it learns the password through its environment alone. */
export function sshWithPassword(
  password: string,
  scratch: Scratch,
): { command: string[]; env: NodeJS.ProcessEnv } {
  requirePosix('A password');
  const helper = scratch.publicFile(ASKPASS, 0o700);
  return {
    command: ['sh', '-c', 'export GROUNDWORK_SSH_PID=$$; exec ssh "$@"', 'ssh'],
    env: { SSH_ASKPASS: helper, SSH_ASKPASS_REQUIRE: 'force', GROUNDWORK_PASSWORD: password },
  };
}

function fromEnvironment(option: string, name: string | undefined): string | undefined {
  if (name === undefined || process.env[name]) return name && process.env[name];
  throw new UserError(`${option} names the environment variable ${name}, which is not set.`);
}

function requirePosix(what: string): void {
  if (process.platform !== 'win32') return;
  throw new UserError(`${what} cannot be passed safely to ssh on Windows. Use an agent or privateKeyPath.`);
}
