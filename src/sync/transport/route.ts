import { UserError } from '../../common/errors';
import { expandHome } from '../../common/expand-home';
import { checkForm } from '../checks';
import { Login, SshSettings } from '../job';
import { readSshConfig, SshConfig } from './ssh-config';

const MOST_HOPS = 8;

/** One SSH server on the way to the target, or the target itself. */
export interface Hop {
  readonly login: Login;
  /** Where it is named. */
  readonly origin: 'target' | 'jumpHost' | 'ProxyJump';
  /** The last arguments of ssh, which name the server. */
  readonly address: string[];
  readonly config: SshConfig;
}

/**
 * The servers that a login passes, with the target last. ssh would follow ProxyJump by itself, but hands none
 * of our options to the jump host's ssh, which could then stop the apply with a prompt.
 */
export function routeTo(settings: SshSettings): Hop[] {
  const target = hopTo(settings, 'target', settings.configFile);
  const route = [target];
  if (settings.jumpHost) route.unshift(hopTo(settings.jumpHost, 'jumpHost', settings.configFile));
  for (let jumps = jumpsBefore(route[0]!); jumps.length > 0; jumps = jumpsBefore(route[0]!)) {
    route.unshift(...jumps.map((login) => hopTo(login, 'ProxyJump', settings.configFile)));
    if (route.length > MOST_HOPS) {
      throw new UserError(`ProxyJump in ssh_config leads in a circle on the way to ${settings.host}.`);
    }
  }
  return route;
}

/** Whether ssh_config has a program make the hop's connection. */
export function hasProxyCommand({ config }: Hop): boolean {
  return (config.get('proxycommand') ?? 'none') !== 'none';
}

function hopTo(login: Login, origin: Hop['origin'], configFile: string | undefined): Hop {
  const { host, port, user } = login;
  if (origin !== 'ProxyJump') {
    checkForm('host', 'host', host);
    checkForm('port', 'port', port);
    checkForm('user', 'user', user);
  }
  const flag = (name: string, value?: string) => (value === undefined ? [] : [name, value]);
  const file = configFile && expandHome(configFile);
  const address = [...flag('-F', file), ...flag('-p', port), ...flag('-l', user), '--', host];
  return { login, origin, address, config: readSshConfig(address) };
}

/** The logins of the hop's ProxyJump line, each of the form `[ssh://][user@]host[:port]`. */
function jumpsBefore({ login, config }: Hop): Login[] {
  const line = config.get('proxyjump') ?? 'none';
  if (line === 'none') return [];
  const tokens: Record<string, string | undefined> = {
    '%%': '%',
    '%h': config.get('hostname'),
    '%n': login.host,
    '%p': config.get('port'),
    '%r': config.get('user'),
  };
  return line
    .replace(/%./g, (token) => tokens[token] ?? token)
    .split(',')
    .map((jump) => {
      const [, user, host = '', port] = /^(?:ssh:\/\/)?(?:(.*)@)?(.*?)(?::(\d+))?$/.exec(jump)!;
      return { user, host: host.replace(/^\[(.*)\]$/, '$1'), port };
    });
}
