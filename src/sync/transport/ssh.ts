import { spawn } from 'node:child_process';
import { checkForm } from '../checks';
import { Login, SshSettings } from '../job';
import { quote } from '../shell';
import { offerKey, passwordOf, sshWithPassword } from './credentials';
import { pinHostKey, trustKnownHosts } from './host-keys';
import { LoginAttempts } from './login-attempts';
import { CANNOT_UNPACK, composeOpening, Questions, shellCommand } from './opening';
import { Scratch } from './scratch';
import { NotStarted, Session } from './session';
import { SharedConnection } from './shared-connection';
import { fastestCiphersFirst, options, readSshConfig } from './ssh-config';
import { Transport } from './transport';

/** What ssh_config may not change, because the protocol or the host key check depends on it. */
const FIXED_OPTIONS = options({
  RequestTTY: 'no',
  RemoteCommand: 'none',
  PermitLocalCommand: 'no',
  NoHostAuthenticationForLocalhost: 'no',
  UpdateHostKeys: 'no',
  LogLevel: 'ERROR',
  ServerAliveInterval: 15,
  ServerAliveCountMax: 8,
});

/** The system's OpenSSH client. */
export class SshTransport implements Transport {
  readonly name: string;
  readonly isRemote = true;
  readonly streams: number;

  private readonly scratch = new Scratch();
  private readonly connection: SharedConnection;
  private readonly attempts: LoginAttempts;
  private readonly password?: string;
  private packsScripts = true;
  private args?: Promise<string[]>;

  constructor(
    private readonly settings: SshSettings,
    private readonly sudo: boolean,
  ) {
    this.name = settings.host;
    this.password = passwordOf(settings);
    this.attempts = new LoginAttempts(settings, this.password !== undefined);
    this.connection = new SharedConnection(settings);
    // Each channel has a window of its own, and one window is what limits a long link.
    this.streams = this.connection.socket ? 4 : 1;
  }

  async start(questions: Questions = {}): Promise<Session> {
    const args = await (this.args ??= this.buildArguments());
    const { command, env } = this.password ? sshWithPassword(this.password) : { command: ['ssh'], env: {} };
    const remoteCommand = shellCommand(this.sudo).map((word) => (word.includes(' ') ? quote(word) : word));
    const child = await this.connection.open((sharing) =>
      spawn(command[0]!, [...command.slice(1), ...sharing, ...args, remoteCommand.join(' ')], {
        env: { ...process.env, ...env },
      }),
    );
    return new Session(child, composeOpening(questions, this.packsScripts));
  }

  async recover(failure: NotStarted): Promise<void> {
    if (this.packsScripts && failure.stderr.includes(CANNOT_UNPACK)) this.packsScripts = false;
    else await this.attempts.waitForNext(failure);
  }

  close(): void {
    this.scratch.remove();
  }

  private async buildArguments(): Promise<string[]> {
    const { jumpHost } = this.settings;
    const key = await offerKey(this.settings, this.scratch, 'agent');
    const own = [...options({ ClearAllForwardings: 'yes' }), ...key];
    if (jumpHost) own.push(...options({ ProxyCommand: await this.proxyCommand(jumpHost, key) }));
    return [...own, ...this.loginArguments(this.settings, 'host-key', this.password !== undefined)];
  }

  private async proxyCommand(jumpHost: Login, targetsKey: string[]): Promise<string> {
    const ownKey = await offerKey(jumpHost, this.scratch, 'jump-agent');
    const args = [
      ...options({ ControlPath: 'none' }),
      ...(ownKey.length > 0 ? ownKey : targetsKey),
      ...this.loginArguments(jumpHost, 'jump-host-key', false),
    ];
    return `ssh -W '[%h]:%p' ${args.map(quote).join(' ').replaceAll('%', '%%')}`;
  }

  private loginArguments(login: Login, pinFile: string, withPassword: boolean): string[] {
    const { host, port, user, hostKey } = login;
    const { configFile, waitSeconds } = this.settings;
    checkForm('host', 'host', host);
    checkForm('port', 'port', port);
    checkForm('user', 'user', user);
    const flag = (name: string, value?: string) => (value === undefined ? [] : [name, value]);
    const address = [...flag('-F', configFile), ...flag('-p', port), ...flag('-l', user), '--', host];
    const config = readSshConfig(address);
    return [
      ...FIXED_OPTIONS,
      ...options({
        BatchMode: withPassword ? 'no' : 'yes',
        NumberOfPasswordPrompts: 1,
        // An agent's many keys would use up the tries that the server allows.
        PreferredAuthentications: withPassword ? 'password,keyboard-interactive' : undefined,
        ConnectTimeout: Math.min(15, Math.max(5, Math.ceil(waitSeconds))),
        Ciphers: fastestCiphersFirst(config),
      }),
      ...(hostKey === undefined
        ? trustKnownHosts(login, config, withPassword)
        : pinHostKey(hostKey, this.scratch.path(pinFile), config)),
      ...address,
    ];
  }
}
