import { Target } from 'cdktf-groundwork';
import { SshServer } from '../../support/sshd-server';
import { Site } from './site';

/** A command that joins its input and output to the host and port that follow it. */
export const relay = 'busybox nc';

/** A site whose ssh reads `config` and the project's known_hosts, and nothing of the real user's. */
export function siteOn(server: SshServer, login: object = {}, config = ''): Site {
  const site = new Site(server);
  site.write({
    ssh_config: `${config}\nHost *\nIdentityFile none\nUserKnownHostsFile ${site.path('known_hosts')}\n`,
  });
  useLogin(site, login);
  return site;
}

export function useLogin(site: Site, login: object, props: object = {}): void {
  site.props = () => ({
    target: Target.ssh({ ...site.server.login, configFile: 'ssh_config', ...login }),
    ...props,
  });
}
