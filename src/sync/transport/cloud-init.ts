import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../common/errors';
import { SshSettings, TargetSettings } from '../job';
import { log } from '../log';
import { CutOff, Session } from './session';
import { SharedConnection } from './shared-connection';
import { SshTransport } from './ssh';
import { Transport, withSession } from './transport';

const POLL_SECONDS = 2;
/** The last look may end this long after the wait has: cloud-init starts slowly on a busy machine. */
const LONGEST_LOOK_SECONDS = 60;

/**
 * `status --wait` is not used, since it would outlive a runner that gives up. The exit status is not either:
 * it is 1 both for a failed boot and for a command that has crashed, and 2 for mere warnings since 23.4.
 */
const QUESTIONS = {
  report:
    'if command -v cloud-init >/dev/null; then cloud-init status --long 2>&1 || :; else echo absent; fi',
  result: '[ ! -e /run/cloud-init/result.json ] || cat /run/cloud-init/result.json',
  hasStarted: '[ ! -e /run/cloud-init/status.json ] || echo yes',
};

interface Boot {
  readonly state: 'running' | 'done' | 'failed' | 'unused' | 'unknown';
  /** In cloud-init's own words. */
  readonly details: string;
}

/** If the target asks for it, resolves when cloud-init has finished, and fails with its error. */
export async function waitForCloudInit({ ssh, sudo }: TargetSettings): Promise<void> {
  if (!ssh?.waitForCloudInit) return;
  // The sync logs in afresh, and so has the groups that cloud-init has given the user meanwhile.
  const transport = new SshTransport(ssh, sudo, SharedConnection.NONE);
  try {
    conclude(await followBoot(transport, Date.now() + ssh.waitSeconds * 1000), ssh);
  } finally {
    transport.close();
  }
}

async function followBoot(transport: Transport, deadline: number): Promise<Boot> {
  for (;;) {
    try {
      return await withSession(transport, {}, (session) => pollBoot(session, transport.name, deadline));
    } catch (error) {
      // cloud-init restarts the machine after some upgrades, and goes on afterwards.
      if (!(error instanceof CutOff)) throw error;
      if (Date.now() >= deadline) return { state: 'running', details: 'The connection was cut off.' };
      await sleep(POLL_SECONDS * 1000);
    }
  }
}

async function pollBoot(session: Session, hostName: string, deadline: number): Promise<Boot> {
  await session.started;
  const stuck: Boot = { state: 'running', details: '"cloud-init status" does not answer.' };
  const patience = Math.max(deadline - Date.now(), 0) + LONGEST_LOOK_SECONDS * 1000;
  const givenUp = sleep(patience, stuck, { signal: session.ended });
  for (let looks = 0; ; looks++) {
    const boot = await Promise.race([lookAtBoot(session), givenUp]);
    if (boot.state !== 'running' || Date.now() >= deadline) return boot;
    if (looks === 0) log(`Waiting for cloud-init to finish on ${hostName}.`);
    await sleep(POLL_SECONDS * 1000);
  }
}

async function lookAtBoot(session: Session): Promise<Boot> {
  const ask = async (question: string) => (await session.askBytes(question)).toString().trim();
  const [report, result, hasStarted] = await Promise.all([
    ask(QUESTIONS.report),
    ask(QUESTIONS.result),
    ask(QUESTIONS.hasStarted),
  ]);
  return readBoot(report, result, hasStarted === 'yes');
}

/** From what `cloud-init status --long` prints, the text of result.json, and whether status.json exists. */
function readBoot(report: string, result: string, hasStarted: boolean): Boot {
  const status = /^status: (.*)$/m.exec(report)?.[1];
  if (status === 'error') return { state: 'failed', details: report };
  if (status === 'disabled') return { state: 'unused', details: 'disabled' };
  if (status === 'done')
    return { state: 'done', details: /^recoverable_errors:\n[^]*/m.exec(report)?.[0] ?? '' };
  if (status !== undefined) return { state: 'running', details: report };

  // Many versions crash for a user who may not read all of /etc/cloud. Anyone may read the result.
  if (result) {
    const errors: string[] = JSON.parse(result).v1.errors;
    return { state: errors.length > 0 ? 'failed' : 'done', details: errors.join('\n') };
  }
  if (hasStarted) return { state: 'running', details: '/run/cloud-init/result.json does not exist yet.' };
  return report === 'absent'
    ? { state: 'unused', details: 'not installed' }
    : { state: 'unknown', details: report };
}

function conclude({ state, details }: Boot, { host, waitSeconds }: SshSettings): void {
  switch (state) {
    case 'done':
      if (details) log(`cloud-init has finished on ${host}, with warnings:\n${details}`);
      return;
    case 'unused':
      return log(`cloud-init is ${details} on ${host}, so there is nothing to wait for.`);
    case 'running':
      throw new UserError(
        `cloud-init has not finished on ${host} within ${waitSeconds} s. If it needs longer, raise waitSeconds.\n${details}`,
      );
    case 'failed':
      throw new UserError(
        `cloud-init has failed on ${host}, so nothing was synced. The host has its log in ` +
          `/var/log/cloud-init-output.log. To sync in spite of it, turn waitForCloudInit off.\n${details}`,
      );
    case 'unknown':
      throw new UserError(
        `"cloud-init status" fails on ${host}, so the end of the boot cannot be told. It may need sudo.\n${details}`,
      );
  }
}
