import { closestMatch } from '../../common/did-you-mean';
import { UserError } from '../../common/errors';
import { checkForm, parseHostKeys } from '../../sync/checks';
import { SshTargetOptions, TargetOptions } from './target-options';
import { known, withStringTokens } from './tokens';

const CREDENTIALS = ['privateKey', 'privateKeyEnv', 'privateKeyPath', 'password', 'passwordEnv'] as const;
const COMMON_OPTIONS = ['sudo', 'stateDirectory'];
const SSH_OPTIONS = [
  ...COMMON_OPTIONS,
  ...CREDENTIALS,
  ...[
    'host',
    'port',
    'user',
    'hostKey',
    'hostId',
    'jumpHost',
    'configFile',
    'waitSeconds',
    'waitForCloudInit',
  ],
];

/**
 * The machine that a `SyncedDirectory` or a `SyncedFile` syncs to.
 *
 * @example
 * const target = Target.ssh({ host: 'web.example.com', user: 'deploy', privateKeyEnv: 'DEPLOY_KEY' });
 */
export class Target {
  /** A host that the system's OpenSSH client can reach. */
  static ssh(options: SshTargetOptions): Target {
    const given = withStringTokens(options);
    explained('Target.ssh', () => checkSshOptions(given));
    if (given.jumpHost !== undefined) explained('Target.ssh: jumpHost', () => checkJumpHost(given.jumpHost!));
    return new Target(given, given);
  }

  /** The machine on which Terraform runs. */
  static local(options: TargetOptions = {}): Target {
    explained('Target.local', () => checkCommonOptions(options, COMMON_OPTIONS));
    return new Target(options);
  }

  /** @internal */
  readonly _options: TargetOptions;
  /** @internal */
  readonly _ssh?: SshTargetOptions;

  private constructor(options: TargetOptions, ssh?: SshTargetOptions) {
    this._options = options;
    this._ssh = ssh;
  }
}

function explained(subject: string, check: () => void): void {
  try {
    check();
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${subject}: ${error.message}`) : error;
  }
}

function checkCommonOptions(options: TargetOptions, names: string[]): void {
  if (typeof options !== 'object') throw new UserError('Give an object of options.');
  // Other keys may come from spreading a larger object, but a misspelt hostKey must not pass unnoticed.
  for (const name of Object.keys(options)) {
    const meant = names.includes(name) ? undefined : closestMatch(name, names);
    if (meant && !(meant in options))
      throw new UserError(`There is no option "${name}". Did you mean "${meant}"?`);
  }
  checkFlag('sudo', options.sudo);
}

function checkSshOptions(options: SshTargetOptions): void {
  if (typeof options?.host !== 'string') {
    throw new UserError(`Give an object with a "host", as in { host: 'web.example.com' }.`);
  }
  checkCommonOptions(options, SSH_OPTIONS);
  checkForm('host', 'host', known(options.host));
  checkForm('port', 'port', known(options.port?.toString()));
  checkForm('user', 'user', known(options.user));
  checkForm('privateKeyEnv', 'variable', known(options.privateKeyEnv));
  checkForm('passwordEnv', 'variable', known(options.passwordEnv));
  checkFlag('waitForCloudInit', options.waitForCloudInit);
  if (known(options.hostKey) !== undefined) parseHostKeys(options.hostKey!);
  const { waitSeconds = 0 } = options;
  if (!Number.isFinite(waitSeconds) || waitSeconds < 0) {
    throw new UserError('waitSeconds must be a number, 0 or more, that is known at synth.');
  }
  checkCredential(options);
}

function checkJumpHost(options: SshTargetOptions): void {
  checkSshOptions(options);
  if ((options.password ?? options.passwordEnv) === undefined) return;
  throw new UserError('A jump host takes no password. Use a key.');
}

function checkCredential(options: SshTargetOptions): void {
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
}

function checkFlag(option: string, value: unknown): void {
  if (value === undefined || typeof value === 'boolean') return;
  throw new UserError(`${option} must be true or false, and known at synth.`);
}
