import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { errorMessage } from '../../common/errors';
import { parseHostKeys } from '../checks';
import { Login } from '../job';
import { Scratch } from './scratch';
import { ifKnown, options, pathOption, SshConfig } from './ssh-config';

const PINNED_NAME = 'pinned-by-hostkey';

/** The options that make ssh accept the pinned key and no other. */
export function pinHostKey(hostKey: string, config: SshConfig, scratch: Scratch): string[] {
  const keys = parseHostKeys(hostKey);
  const file = pathOption(scratch.publicFile(keys.map((key) => `${PINNED_NAME} ${key}\n`).join('')));
  // A server shows the key that the client asks for first.
  const algorithms = [...keys.flatMap(algorithmsOf), ...(config.get('hostkeyalgorithms')?.split(',') ?? [])];
  return [
    ...options({
      HostKeyAlias: PINNED_NAME,
      HostKeyAlgorithms: [...new Set(algorithms)].join(','),
      UserKnownHostsFile: file,
      GlobalKnownHostsFile: file,
      StrictHostKeyChecking: 'yes',
      VerifyHostKeyDNS: 'no',
      CheckHostIP: 'no',
    }),
    ...ifKnown(config, { KnownHostsCommand: 'none' }),
  ];
}

/** The options that trust the user's known_hosts, and remember a new host under its `hostId`. */
export function trustKnownHosts(login: Login, config: SshConfig, knownOnly: boolean): string[] {
  const usersOwn = (config.get('userknownhostsfile') ?? 'none').split(/ (?=[~/]|[A-Za-z]:)/);
  // A key that is accepted and forgotten would never be found to have changed.
  const isStrict = knownOnly || config.get('stricthostkeychecking') === 'true' || whyNotRemembered(login);
  // ssh adds new hosts to the first file.
  const files = [...rememberedKeysFiles(login), ...usersOwn.filter((file) => file !== 'none')];
  return options({
    UserKnownHostsFile: files.map(pathOption).join(' '),
    StrictHostKeyChecking: isStrict ? 'yes' : 'accept-new',
  });
}

/** Makes room for a new host's key, or says why there is none. */
export function whyNotRemembered(login: Login): string | undefined {
  const file = rememberedKeysFiles(login)[0]!;
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.accessSync(fs.existsSync(file) ? file : path.dirname(file), fs.constants.W_OK);
    return undefined;
  } catch (error) {
    return `It cannot be remembered (${errorMessage(error)}) unless XDG_STATE_HOME names a folder to write to.`;
  }
}

/** Keys that were remembered before XDG_STATE_HOME was set still count. */
function rememberedKeysFiles({ hostId }: Login): string[] {
  const name = hostId === undefined ? 'default' : hash('sha256', hostId).slice(0, 32);
  const roots = [process.env.XDG_STATE_HOME ?? '', path.join(os.homedir(), '.local/state')];
  return [...new Set(roots)]
    .filter((root) => path.isAbsolute(root))
    .map((root) => path.join(root, 'cdktf-groundwork/known_hosts', name));
}

/** An RSA key signs with several. SHA-1 is among them only if ssh_config allows it. */
function algorithmsOf(key: string): string[] {
  const type = key.split(' ')[0]!;
  return type === 'ssh-rsa' ? ['rsa-sha2-512', 'rsa-sha2-256'] : [type];
}
