import { ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { SshSettings } from '../job';
import { passwordOf, sshWithPassword } from './credentials';
import { LoginAttempts } from './login-attempts';
import { CANNOT_UNPACK, composeOpening, Questions, shellCommand } from './opening';
import { Hop, routeTo } from './route';
import { Scratch } from './scratch';
import { NotStarted, Session } from './session';
import { SharedConnection } from './shared-connection';
import { commandLine, sshArguments } from './ssh-arguments';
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
  private waitingSsh?: ChildProcessWithoutNullStreams;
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

  /** Starts the ssh of the next session, whose questions are not known yet. */
  async logInAhead(): Promise<void> {
    this.waitingSsh = await this.spawnSsh();
  }

  async start(questions: Questions = {}): Promise<Session> {
    const waiting = this.waitingSsh;
    this.waitingSsh = undefined;
    const isAlive = waiting?.exitCode === null && waiting.signalCode === null;
    return new Session(
      isAlive ? waiting : await this.spawnSsh(),
      composeOpening(questions, this.packsScripts),
    );
  }

  async recover(failure: NotStarted): Promise<void> {
    if (this.packsScripts && failure.stderr.includes(CANNOT_UNPACK)) this.packsScripts = false;
    else await this.attempts.waitForNext(failure);
  }

  close(): void {
    this.waitingSsh?.kill();
    this.scratch.remove();
  }

  private async spawnSsh(): Promise<ChildProcessWithoutNullStreams> {
    const { password, scratch } = this;
    const args = await (this.args ??= sshArguments(this.route, scratch, password !== undefined));
    const { command, env } = password ? sshWithPassword(password, scratch) : { command: ['ssh'], env: {} };
    const remoteCommand = commandLine(shellCommand(this.sudo));
    return this.connection.open((sharing) =>
      spawn(command[0]!, [...command.slice(1), ...sharing, ...args, remoteCommand], {
        env: { ...process.env, ...env },
      }),
    );
  }
}
