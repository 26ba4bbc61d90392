import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { parseHostKeys } from '../checks';
import { Login } from '../job';
import { options, pathOption, SshConfig } from './ssh-config';

const PINNED_NAME = 'pinned-by-hostkey';

/** The options that make ssh accept the pinned key and no other. */
export function pinHostKey(hostKey: string, file: string, config: SshConfig): string[] {
  const lines = parseHostKeys(hostKey).map((key) => `${PINNED_NAME} ${key}\n`);
  fs.writeFileSync(file, lines.join(''));
  return options({
    HostKeyAlias: PINNED_NAME,
    UserKnownHostsFile: pathOption(file),
    GlobalKnownHostsFile: pathOption(file),
    StrictHostKeyChecking: 'yes',
    // Older clients do not know this option.
    KnownHostsCommand: config.has('knownhostscommand') ? 'none' : undefined,
    VerifyHostKeyDNS: 'no',
    CheckHostIP: 'no',
  });
}

/** The options that trust the user's known_hosts, and remember a new host under its `hostId`. */
export function trustKnownHosts(login: Login, config: SshConfig, knownOnly: boolean): string[] {
  const remembered = rememberedKeysFile(login);
  fs.mkdirSync(path.dirname(remembered), { recursive: true, mode: 0o700 });
  const usersOwn = (config.get('userknownhostsfile') ?? 'none').split(/ (?=[~/]|[A-Za-z]:)/);
  const strict = knownOnly || config.get('stricthostkeychecking') === 'true';
  return options({
    // ssh adds new hosts to the first file.
    UserKnownHostsFile: [remembered, ...usersOwn.filter((file) => file !== 'none')].map(pathOption).join(' '),
    StrictHostKeyChecking: strict ? 'yes' : 'accept-new',
  });
}

function rememberedKeysFile({ hostId }: Login): string {
  const name = hostId === undefined ? 'default' : hash('sha256', hostId).slice(0, 32);
  return path.join(os.homedir(), '.local/state/cdktf-groundwork/known_hosts', name);
}
