import * as path from 'node:path';
import { Token } from 'cdktf';
import { UserError } from '../../common/errors';
import { checkedHostPath, checkForm, parseHostKeys } from '../../sync/checks';
import { Login, TargetSettings } from '../../sync/job';
import { SshHostOptions, SshTargetOptions, Target } from './target';
import { hasTokens, known, withStringTokens } from './tokens';

const CREDENTIALS = ['privateKey', 'privateKeyEnv', 'privateKeyPath', 'password', 'passwordEnv'] as const;

export function checkedSshOptions(given: SshTargetOptions): SshTargetOptions {
  const options = withStringTokens(given);
  checkForm('host', 'host', known(options.host ?? ''));
  checkForm('port', 'port', known(options.port?.toString()));
  checkForm('user', 'user', known(options.user));
  checkForm('privateKeyEnv', 'variable', known(options.privateKeyEnv));
  checkForm('passwordEnv', 'variable', known(options.passwordEnv));
  if (known(options.hostKey) !== undefined) parseHostKeys(options.hostKey!);
  if (!((options.waitSeconds ?? 0) >= 0)) throw new UserError('waitSeconds must be a number, 0 or more.');

  const credentials = CREDENTIALS.filter((name) => options[name] !== undefined);
  if (credentials.length > 1) throw new UserError(`Give one credential, not ${credentials.join(' and ')}.`);
  for (const name of ['privateKey', 'password'] as const) {
    if (known(options[name]) === undefined) continue;
    throw new UserError(
      `A literal ${name} would be written into the stack folder. Put it in an environment variable and ` +
        `name that in ${name}Env, or pass an ephemeral Terraform variable.`,
    );
  }
  if (options.privateKeyPath?.includes('PRIVATE KEY')) {
    throw new UserError('privateKeyPath takes the path of a file, not the key. Use privateKeyEnv for text.');
  }
  if (options.jumpHost) checkedSshOptions(options.jumpHost);
  return options;
}

/** Local paths become relative to `stackFolder`, where Terraform runs. */
export function settingsOf({ _options, _ssh }: Target, stackFolder: string): TargetSettings {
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
