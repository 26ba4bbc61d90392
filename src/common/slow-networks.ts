import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';

/** Enough for any distance, and for one lost packet of the handshake. */
const ATTEMPT_TIMEOUT_MS = 2500;

/**
 * Node tries a server's addresses in turn, and gives up on each but the last after 250 ms. That puts a
 * distant dual-stack server out of reach of a network without IPv6. This raises the limit for the whole
 * process, proxies included, so it is for the runner and the command only.
 */
export function allowSlowHandshakes(): void {
  setDefaultAutoSelectFamilyAttemptTimeout(ATTEMPT_TIMEOUT_MS);
}
