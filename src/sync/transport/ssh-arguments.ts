import { quote } from '../shell';
import { offerKey } from './credentials';
import { pinHostKey, trustKnownHosts } from './host-keys';
import { hasProxyCommand, Hop } from './route';
import { Scratch } from './scratch';
import { fastestCiphersFirst, ifKnown, options } from './ssh-config';

/** Where ssh_config sets no ConnectTimeout. A proxy's own start counts, and some take a long time. */
const CONNECT_SECONDS = { direct: 15, throughProxy: 60 };

/** What ssh_config may not change, because the protocol or the host key check depends on it. */
const FIXED_OPTIONS = options({
  RequestTTY: 'no',
  RemoteCommand: 'none',
  PermitLocalCommand: 'no',
  ClearAllForwardings: 'yes',
  NoHostAuthenticationForLocalhost: 'no',
  UpdateHostKeys: 'no',
  // Below it, ssh keeps quiet about a server's banner and about what a jump host cannot reach.
  LogLevel: 'INFO',
  VisualHostKey: 'no',
  ServerAliveInterval: 15,
  ServerAliveCountMax: 8,
});

/** The arguments that make ssh log in to the end of the route. Each hop is the ProxyCommand of the next. */
export async function sshArguments(route: Hop[], scratch: Scratch, withPassword: boolean): Promise<string[]> {
  const target = route.at(-1)!;
  const targetsKey = await offerKey(target.login, scratch, 'agent');
  let proxy: string[] = [];
  for (const hop of route.slice(0, -1)) {
    const ownKey = await offerKey(hop.login, scratch, 'jump-agent');
    const key = hop.origin === 'jumpHost' && ownKey.length === 0 ? targetsKey : ownKey;
    // A bastion that asks for a second factor is often reached through a connection that the user holds open.
    const sharing = options(hop.origin === 'ProxyJump' ? { ControlMaster: 'no' } : { ControlPath: 'none' });
    proxy = proxyThrough([...sharing, ...key, ...loginArguments(hop, proxy, scratch, false)]);
  }
  return [...targetsKey, ...loginArguments(target, proxy, scratch, withPassword)];
}

function loginArguments(hop: Hop, proxy: string[], scratch: Scratch, withPassword: boolean): string[] {
  const { login, config, address } = hop;
  const hasOwnTimeout = (config.get('connecttimeout') ?? 'none') !== 'none';
  const timeout = CONNECT_SECONDS[proxy.length > 0 || hasProxyCommand(hop) ? 'throughProxy' : 'direct'];
  return [
    ...proxy,
    ...FIXED_OPTIONS,
    ...ifKnown(config, { ForkAfterAuthentication: 'no', StdinNull: 'no' }),
    ...(hop.origin === 'target' ? ifKnown(config, { SessionType: 'default' }) : []),
    ...options({
      BatchMode: withPassword ? 'no' : 'yes',
      NumberOfPasswordPrompts: 1,
      // An agent's many keys would use up the tries that the server allows.
      PreferredAuthentications: withPassword ? 'password,keyboard-interactive' : undefined,
      ConnectTimeout: hasOwnTimeout ? undefined : timeout,
      Ciphers: fastestCiphersFirst(config),
    }),
    ...(login.hostKey === undefined
      ? trustKnownHosts(login, config, withPassword)
      : pinHostKey(login.hostKey, config, scratch)),
    ...address,
  ];
}

/** Plain words stay as they are, since each further hop quotes the whole line again. */
export function commandLine(words: string[], quoted = quote): string {
  return words.map((word) => (/^[\w@.,/=-]+$/.test(word) ? word : quoted(word))).join(' ');
}

function proxyThrough(jumpArguments: string[]): string[] {
  const words = ['ssh', '-W', '[%h]:%p', ...jumpArguments.map((word) => word.replaceAll('%', '%%'))];
  return options({
    ProxyCommand: commandLine(words, process.platform === 'win32' ? quoteForWindows : quote),
  });
}

/** Windows' own OpenSSH starts a ProxyCommand without a shell, and Git's with sh. Both read this alike. */
function quoteForWindows(word: string): string {
  return `"${word.replace(/(\\*)("|$)/g, (_, slashes, end) => `${slashes}${slashes}${end && '\\"'}`)}"`;
}
