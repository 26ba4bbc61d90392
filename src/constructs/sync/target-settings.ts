import * as path from 'node:path';
import { Token } from 'cdktf';
import { UserError } from '../../common/errors';
import { checkedHostPath } from '../../sync/checks';
import { Login, TargetSettings } from '../../sync/job';
import { Target } from './target';
import { SshHostOptions } from './target-options';
import { hasTokens, known, withStringTokens } from './tokens';

/** Local paths become relative to `stackFolder`, where Terraform runs. */
export function settingsOf(target: Target, stackFolder: string): TargetSettings {
  const { _options, _ssh } = target;
  const { sudo = false, stateDirectory } = withStringTokens(_options);
  if (known(stateDirectory) !== undefined) checkedHostPath('stateDirectory', stateDirectory!);
  const local = (file?: string) =>
    file === undefined || hasTokens(file) || path.isAbsolute(file) || file.startsWith('~/')
      ? file
      : path.relative(stackFolder, file).replaceAll(path.sep, '/');
  const login = (options: SshHostOptions): Login => {
    const { host, port, user, privateKey, privateKeyEnv, privateKeyPath, hostKey, hostId } = options;
    const number =
      port === undefined ? undefined : Token.isUnresolved(port) ? Token.asString(port) : `${port}`;
    const key = { privateKey, privateKeyEnv, privateKeyPath: local(privateKeyPath) };
    return { host, port: number, user, ...key, hostKey, hostId };
  };
  const ssh = _ssh && {
    ...login(_ssh),
    password: _ssh.password,
    passwordEnv: _ssh.passwordEnv,
    jumpHost: _ssh.jumpHost && login(_ssh.jumpHost),
    configFile: local(_ssh.configFile),
    waitSeconds: _ssh.waitSeconds ?? 300,
    waitForCloudInit: _ssh.waitForCloudInit || undefined,
  };
  return { ssh, sudo, stateDirectory };
}

/** `option` puts the target's settings in the state. */
export function requireStorable({ ssh }: TargetSettings, option: string): void {
  if ((ssh?.privateKey ?? ssh?.password ?? ssh?.jumpHost?.privateKey) === undefined) return;
  throw new UserError(
    `${option} keeps its connection settings in the state, which must not hold a key or password. ` +
      'Use an agent, privateKeyPath, privateKeyEnv or passwordEnv.',
  );
}
