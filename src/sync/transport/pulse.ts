import { setTimeout as sleep } from 'node:timers/promises';
import { Bytes } from '../entry';
import { quote } from '../shell';
import { mayGoUnheard, Session } from './session';
import { Transport } from './transport';

/** A session gives up its lock after this long without a sign of the runner. */
export const SILENCE_SECONDS = 300;

/** Most sessions are over before the first pulse, and never need a second session for it. */
const PULSE_SECONDS = 45;

/** Until `watched` ends, tells its watchdog through a second session that the runner is still there. */
export function pulseDuring(watched: Session, transport: Transport, workFolder: Promise<Bytes>): void {
  const pause = () => sleep(PULSE_SECONDS * 1000, undefined, { signal: watched.ended });
  const file = mayGoUnheard(workFolder.then((folder) => quote(`${folder}/pulse`)));
  let pulses = 0;

  const pulseUntilFailure = async () => {
    await pause();
    const pulseFile = await file;
    const session = await transport.start();
    try {
      for (;;) {
        await session.ask(`echo ${++pulses} 1<>${pulseFile}`);
        await pause();
      }
    } finally {
      session.end();
    }
  };
  const keepTrying = async () => {
    // If the host is really cut off, the watched session reports it.
    while (!watched.ended.aborted) await pulseUntilFailure().catch(() => {});
  };
  void keepTrying();
}
