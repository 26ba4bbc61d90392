import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../common/errors';
import { SshSettings } from '../job';
import { log } from '../log';
import { NotStarted } from './session';
import { HostGone, shellFailure } from './transport';

/** Few enough to stay clear of fail2ban. A host that has just booted may get its keys a moment later. */
const TRIES_AFTER_REFUSAL = { settled: 1, booting: 4 };

/** Tells a host that is still booting from one that will never let us in. */
export class LoginAttempts {
  private readonly startedAt = Date.now();
  private refusals = 0;
  private waits = 0;

  constructor(
    private readonly settings: SshSettings,
    private readonly withPassword: boolean,
  ) {}

  async waitForNext(failure: NotStarted): Promise<void> {
    const { host, waitSeconds } = this.settings;
    const { stderr, status } = failure;
    if (status !== 255) throw shellFailure(host, failure);
    if (/Host key verification failed/.test(stderr)) throw this.hostKeyFailure(stderr);
    if (/Unable to negotiate|Bad (configuration|owner)/.test(stderr)) {
      throw new UserError(`ssh cannot connect to ${host}:\n${stderr}`);
    }

    const timeLeft = this.startedAt + waitSeconds * 1000 - Date.now();
    if (/Permission denied \(|Too many authentication failures/.test(stderr) && !/booting up/.test(stderr)) {
      const tries = this.withPassword ? 0 : TRIES_AFTER_REFUSAL[this.waits > 0 ? 'booting' : 'settled'];
      if (this.refusals++ < tries && timeLeft > 0) return sleep(Math.min(timeLeft, 2000 * this.refusals));
      throw new UserError(`The login to ${host} was refused. Check the user and the credential.\n${stderr}`);
    }
    if (timeLeft <= 0)
      throw new HostGone(`${host} could not be reached within ${waitSeconds} s.\n${stderr}`.trim());
    if (this.waits++ === 0) log(`Waiting up to ${waitSeconds} s for ${host} to answer.`);
    return sleep(Math.min(timeLeft, 250 * this.waits, 3000));
  }

  private hostKeyFailure(stderr: string): Error {
    const { host, jumpHost } = this.settings;
    const name = jumpHost ? `${host} or its jump host` : host;
    if (stderr.includes('pinned-by-hostkey')) {
      return new HostGone(
        `The key of ${name} is not the one in "hostKey". If it was rebuilt, pin its new key.`,
      );
    }
    const [, file, line] = /Offending \S+ key in (.*):(\d+)/.exec(stderr) ?? [];
    if (file) {
      return new HostGone(
        `The host key of ${name} has changed, so this may be another machine. If it was rebuilt, remove ` +
          `line ${line} of ${file}. To follow rebuilds, pin "hostKey" or set "hostId" to the machine's id.`,
      );
    }
    const reason = this.withPassword ? 'A password goes only to a pinned or known host. ' : '';
    return new UserError(
      `The host key of ${name} is not known. ${reason}Set "hostKey", or add it to known_hosts.\n${stderr}`,
    );
  }
}
