import { UserError } from '../../common/errors';
import { SyncJob } from '../job';
import { SshTransport } from '../transport/ssh';
import { isUnknown } from './jobs';

/**
 * Logs in to the hosts whose settings hold no tokens while the engine evaluates those of the rest. For a
 * small tree, those two steps are most of a dry run.
 */
export class EarlyLogins {
  private readonly transports = new Map<string, SshTransport>();

  async start(jobs: SyncJob[]): Promise<void> {
    for (const { target } of jobs) {
      const { ssh, sudo } = target;
      const key = JSON.stringify([ssh, sudo]);
      // A login that fails early is made again, and a password is sent only once.
      if (!ssh || ssh.passwordEnv || isUnknown(ssh) || this.transports.has(key)) continue;
      try {
        const transport = new SshTransport({ ...ssh, waitSeconds: 0 }, sudo);
        this.transports.set(key, transport);
        await transport.logInAhead();
      } catch (error) {
        // The host's own turn reports it.
        if (!(error instanceof UserError)) throw error;
      }
    }
  }

  /** Of the jobs with the same settings, the first gets the transport, and the others share its connection. */
  take({ target }: SyncJob): SshTransport | undefined {
    const key = JSON.stringify([target.ssh, target.sudo]);
    const transport = this.transports.get(key);
    this.transports.delete(key);
    return transport;
  }

  close(): void {
    for (const transport of this.transports.values()) transport.close();
  }
}
