import { Site } from '../job';
import { localTransport } from './local';
import { SshTransport } from './ssh';
import { Transport } from './transport';

/** `longestWait` shortens the target's own wait for a host that does not answer. */
export async function withTransport<T>(
  site: Site,
  use: (transport: Transport) => Promise<T>,
  longestWait = Infinity,
): Promise<T> {
  const transport = transportTo(site, longestWait);
  try {
    return await use(transport);
  } finally {
    transport.close();
  }
}

export function transportTo({ target: { ssh, sudo } }: Site, longestWait: number): Transport {
  if (!ssh) return localTransport(sudo);
  return new SshTransport({ ...ssh, waitSeconds: Math.min(ssh.waitSeconds, longestWait) }, sudo);
}
