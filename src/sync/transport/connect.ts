import { Site } from '../job';
import { localTransport } from './local';
import { SshTransport } from './ssh';
import { Transport } from './transport';

/** `longestWait` shortens the target's own wait for a host that does not answer. */
export async function withTransport<T>(
  { target }: Site,
  use: (transport: Transport) => Promise<T>,
  longestWait = Infinity,
): Promise<T> {
  const { ssh, sudo } = target;
  const transport = ssh
    ? new SshTransport({ ...ssh, waitSeconds: Math.min(ssh.waitSeconds, longestWait) }, sudo)
    : localTransport(sudo);
  try {
    return await use(transport);
  } finally {
    transport.close();
  }
}
