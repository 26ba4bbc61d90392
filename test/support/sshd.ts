import { SshServer } from './sshd-server';

const servers: SshServer[] = [];

afterAll(() => Promise.all(servers.map((server) => server.remove())));

/** Starts a real sshd on loopback that is removed after the test file. See `SshServer` for the options. */
export function startSshd(options = {}): Promise<SshServer> {
  const server = new SshServer(options);
  servers.push(server);
  return server.start();
}
