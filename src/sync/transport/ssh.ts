import { spawn } from 'node:child_process';
import { SshSettings } from '../job';
import { quote } from '../shell';
import { passwordOf, sshWithPassword } from './credentials';
import { LoginAttempts } from './login-attempts';
import { CANNOT_UNPACK, composeOpening, Questions, shellCommand } from './opening';
import { Hop, routeTo } from './route';
import { Scratch } from './scratch';
import { NotStarted, Session } from './session';
import { SharedConnection } from './shared-connection';
import { sshArguments } from './ssh-arguments';
import { Transport } from './transport';

/** The system's OpenSSH client. */
export class SshTransport implements Transport {
  readonly name: string;
  readonly isRemote = true;
  readonly streams: number;

  private readonly scratch = new Scratch();
  private readonly route: Hop[];
  private readonly connection: SharedConnection;
  private readonly attempts: LoginAttempts;
  private readonly password?: string;
  private packsScripts = true;
  private args?: Promise<string[]>;

  constructor(
    settings: SshSettings,
    private readonly sudo: boolean,
    connection = SharedConnection.withOthersOfThisApply(settings),
  ) {
    this.name = settings.host;
    this.password = passwordOf(settings);
    this.route = routeTo(settings);
    this.attempts = new LoginAttempts(settings, this.route, this.password !== undefined);
    this.connection = connection;
    // Each channel has a window of its own, and one window is what limits a long link.
    this.streams = connection.socket ? 4 : 1;
  }

  async start(questions: Questions = {}): Promise<Session> {
    const { password, scratch } = this;
    const args = await (this.args ??= sshArguments(this.route, scratch, password !== undefined));
    const { command, env } = password ? sshWithPassword(password, scratch) : { command: ['ssh'], env: {} };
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
}
