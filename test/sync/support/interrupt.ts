import { once } from 'node:events';
import { Target } from 'cdktf-groundwork';
import { SshServer } from '../../support/sshd-server';
import { TcpProxy } from '../../support/tcp-proxy';
import { Site } from './site';
import { Tripwire } from './tripwire';
import { until } from './wait';

export const FAULTS = ['kill the runner', 'kill the host script', 'cut the connection'] as const;

/** Ends syncs to one server at a chosen point. */
export class Interrupter {
  static async start(server: SshServer): Promise<Interrupter> {
    return new Interrupter(server, await new TcpProxy(server.port).start());
  }

  readonly target: Target;
  private readonly tripwire: Tripwire;

  private constructor(
    server: SshServer,
    private readonly proxy: TcpProxy,
  ) {
    this.target = Target.ssh({ ...server.login, port: proxy.port });
    this.tripwire = new Tripwire(server);
  }

  /** Syncs, and resolves to the number of tools that this started on the host. */
  async measure(site: Site): Promise<number> {
    const before = this.tripwire.count;
    await site.sync();
    return this.tripwire.count - before;
  }

  /** Resolves, once the host is quiet, to whether the sync got as far as that many tools. */
  async interrupt(site: Site, fault: (typeof FAULTS)[number], tools: number): Promise<boolean> {
    const { tripwire } = this;
    tripwire.arm(1 + Math.floor(tools));
    const runner = site.startSync();
    const ended = once(runner, 'exit');
    await until(() => tripwire.isTripped || runner.exitCode !== null);
    const { isTripped } = tripwire;
    if (isTripped && fault === 'kill the runner') runner.kill('SIGKILL');
    if (isTripped && fault === 'cut the connection') this.proxy.cut();
    if (isTripped && fault === 'kill the host script') process.kill(tripwire.session, 'SIGKILL');
    tripwire.release();
    await ended;
    await until(() => !tripwire.isSessionAlive);
    return isTripped;
  }

  stop() {
    return this.proxy.stop();
  }
}
