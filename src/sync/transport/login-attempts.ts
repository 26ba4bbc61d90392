import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../common/errors';
import { SshSettings } from '../job';
import { log } from '../log';
import { whyNotRemembered } from './host-keys';
import { Hop } from './route';
import { NotStarted } from './session';
import { diagnose, SshFailure } from './ssh-failure';
import { HostGone, shellFailure } from './transport';

/** Few enough to stay clear of fail2ban. A host that has just booted may get its keys a moment later. */
const TRIES_AFTER_REFUSAL = { settled: 1, booting: 4 };

/** A server that is only busy gets this long, however short the wait is for one that does not answer. */
const BUSY_SECONDS = 20;

/** What systemd has a login say until the boot is far enough. */
const BOOT_NOTICE = /^"?System is booting up\..*/m;

/** Tells a host that is still booting from one that will never let us in. */
export class LoginAttempts {
  private readonly deadline: number;
  private readonly reasonsLogged = new Set<string>();
  private busyDeadline?: number;
  private refusals = 0;
  private waits = 0;

  constructor(
    private readonly settings: SshSettings,
    private readonly route: Hop[],
    private readonly withPassword: boolean,
  ) {
    this.deadline = Date.now() + settings.waitSeconds * 1000;
  }

  async waitForNext(notStarted: NotStarted): Promise<void> {
    const { host } = this.settings;
    const { stdout, stderr, status } = notStarted;
    const bootNotice = BOOT_NOTICE.exec(`${stdout}\n${stderr}`)?.[0];
    if (bootNotice) return this.waitForHost({ kind: 'unclear', words: bootNotice });
    if (status !== 255) throw shellFailure(host, notStarted);

    const failure = diagnose(stderr, this.route);
    if (failure.kind === 'hostKey') throw this.hostKeyError(failure);
    if (failure.kind === 'misconfigured')
      throw new UserError(`ssh cannot connect to ${host}: ${failure.words}`);
    return failure.kind === 'refused' ? this.waitAfterRefusal(failure) : this.waitForHost(failure);
  }

  private waitAfterRefusal({ hop, words }: SshFailure): Promise<void> {
    const isBooting = this.waits > 0 || this.settings.waitForCloudInit;
    const tries = this.withPassword ? 0 : TRIES_AFTER_REFUSAL[isBooting ? 'booting' : 'settled'];
    const timeLeft = this.deadline - Date.now();
    if (this.refusals++ < tries && timeLeft > 0) return sleep(Math.min(timeLeft, 2000 * this.refusals));
    throw new UserError(
      `The login to ${this.nameOf(hop)} was refused. Check the user and the credential.\n${words}`,
    );
  }

  private waitForHost({ kind, words }: SshFailure): Promise<void> {
    const { host, waitSeconds } = this.settings;
    const now = Date.now();
    if (kind === 'busy') this.busyDeadline ??= now + BUSY_SECONDS * 1000;
    const timeLeft = Math.max(this.deadline, kind === 'busy' ? this.busyDeadline! : 0) - now;
    if (timeLeft <= 0) {
      const message = `${host} could not be reached within ${waitSeconds} s: ${words}`;
      throw kind === 'down' ? new HostGone(message) : new UserError(message);
    }
    // A proxy's messages may differ at each try in nothing but a time or a request's number.
    const reason = words.replace(/[\w-]*\d[\w-]*/g, '');
    if (now < this.deadline && !this.reasonsLogged.has(reason)) {
      this.reasonsLogged.add(reason);
      log(`Waiting up to ${waitSeconds} s for ${host} to answer: ${words}`);
    }
    // By chance, so that those who were turned away together do not come back together.
    return sleep(Math.min(timeLeft, (0.5 + Math.random()) * Math.min(250 * ++this.waits, 3000)));
  }

  private hostKeyError({ hop, words }: SshFailure): UserError {
    const name = this.nameOf(hop);
    // Another key on a jump host says nothing of the machine behind it.
    const OtherMachine = hop?.origin === 'target' ? HostGone : UserError;
    const takesPin = hop !== undefined && hop.origin !== 'ProxyJump';
    if (hop?.login.hostKey !== undefined) {
      return new OtherMachine(
        `The key of ${name} is not the one in "hostKey". If it was rebuilt, pin its new key.`,
      );
    }
    const [, file, line] = /Offending \S+ key in (.*):(\d+)/.exec(words) ?? [];
    if (file) {
      const cure = takesPin ? ` To follow rebuilds, pin "hostKey" or set "hostId" to the machine's id.` : '';
      return new OtherMachine(
        `The host key of ${name} has changed, so this may be another machine. If it was rebuilt, remove ` +
          `line ${line} of ${file}.${cure}`,
      );
    }
    const sentences = [
      `The host key of ${name} is not known.`,
      hop?.origin === 'target' && this.withPassword && 'A password goes only to a pinned or known host.',
      hop && whyNotRemembered(hop.login),
      takesPin ? 'Set "hostKey", or add it to known_hosts.' : 'Add it to known_hosts.',
    ];
    return new UserError(`${sentences.filter(Boolean).join(' ')}\n${words}`);
  }

  private nameOf(hop: Hop | undefined): string {
    const { host } = this.settings;
    if (!hop) return `a host that the ProxyCommand for ${host} connects to`;
    return hop.origin === 'target' ? host : `the jump host ${hop.login.host}`;
  }
}
