import { Hop } from './route';

/** An ssh whose connection ends before the server's greeting prints one or both, depending on its version. */
const NO_GREETING = [
  /^\w+_exchange_identification: (read: )?Connection (closed|reset)/,
  /^Connection (closed|reset) by \S+ port \d+$/,
];
const CHATTER = /^(Warning: Permanently added |stdio forwarding failed$|$)/;
const NOTHING_THERE = '(Connection refused|(Connection|Operation) timed out|No route to host|Host is down)';

/** Why ssh could not log in, read from its messages and those of the ssh of each jump host. */
export interface SshFailure {
  /**
   * - `down`: nothing answers at the target's address.
   * - `busy`: a server hangs up before its greeting, as sshd does beyond MaxStartups.
   * - `unclear`: the target was not reached, which may be the fault of this machine, a name or a proxy.
   */
  readonly kind: 'hostKey' | 'refused' | 'misconfigured' | 'down' | 'busy' | 'unclear';
  /** The server that has the wrong key or refuses. Absent if a ProxyCommand has failed. */
  readonly hop?: Hop;
  /** The messages, without those that only follow from others. */
  readonly words: string;
}

export function diagnose(stderr: string, route: Hop[]): SshFailure {
  const lines = stderr.split('\n');
  const own = lines.filter((line) => ![CHATTER, ...NO_GREETING].some((pattern) => pattern.test(line)));
  // When the ssh of one hop fails, that of each later hop reports a missing greeting.
  const laterHops = Math.max(...NO_GREETING.map((form) => lines.filter((line) => form.test(line)).length));
  const hop = route[route.length - 1 - laterHops];
  const words = own.join('\n') || lines.at(-1)!;
  const says = (pattern: string) => new RegExp(pattern, 'm').test(stderr);

  if (says('^Host key verification failed')) return { kind: 'hostKey', hop, words };
  if (says('^Unable to negotiate|Bad (configuration|owner)')) return { kind: 'misconfigured', words };
  if (says('Permission denied \\(|Too many authentication failures')) return { kind: 'refused', hop, words };
  const isDown =
    (laterHops === 0 && says(`^ssh: connect to host .*: ${NOTHING_THERE}`)) ||
    (laterHops === 1 && says(`open failed: connect failed: ${NOTHING_THERE}`));
  if (isDown) return { kind: 'down', words };
  return { kind: laterHops > 0 && own.length === 0 ? 'busy' : 'unclear', words };
}
