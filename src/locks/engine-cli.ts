/** Asks the engine for what needs the network. It brings the user's credentials, proxies and signature checks. */
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { errorCode, UserError } from '../common/errors';
import { Engine, engineOf, providerType } from './address';
import { LOCK_FILE, LockEntry, readLock } from './lock-file';
import { moduleLabel } from './record';
import { fetchedRequirements, ModuleCall, Requirement } from './requirements';

/** Settings meant for the user's own configuration, which would misdirect a run in a scratch folder. */
const FOREIGN_SETTINGS = /^TF_(DATA_DIR|WORKSPACE|CLI_ARGS.*)$/;
const MODULE_NAME = 'fetched';

export interface RegistryQuery {
  readonly engine: Engine;
  readonly address: string;
  readonly constraints: string;
  readonly platform: string;
  readonly networkMirror?: string;
}

/** The entry that `providers lock` writes for one platform, or nothing if that has no package. */
export function lockFromRegistry(query: RegistryQuery): Promise<LockEntry | undefined> {
  const { engine, address, constraints, platform, networkMirror } = query;
  const required = { [providerType(address)]: { source: address, version: constraints || undefined } };
  const args = [
    'providers',
    'lock',
    `-platform=${platform}`,
    ...(networkMirror ? [`-net-mirror=${networkMirror}`] : []),
  ];
  return inScratchFolder({ terraform: { required_providers: required } }, async (folder) => {
    const failure = await runEngine(engine, folder, args);
    if (failure === undefined) return readLock(path.join(folder, LOCK_FILE)).get(address);
    if (failure.replace(/\s+/g, ' ').includes(`is not available for ${platform}`)) return undefined;
    const hint = 'If it is an in-house provider, name its mirror in `mirrors` or `networkMirror`.';
    throw new UserError(`${engine} could not lock ${address}. ${hint}\n${failure}`);
  });
}

/** The providers that a remote module and the modules below it require. */
export function fetchModuleRequirements(engine: Engine, call: ModuleCall): Promise<Requirement[]> {
  return inScratchFolder({ module: { [MODULE_NAME]: call } }, async (folder) => {
    // The status does not count: a module that expects providers from its caller is fetched, then refused.
    const failure = await runEngine(engine, folder, ['get']);
    const fetched = fetchedModules(folder);
    const found = fetched.has(MODULE_NAME) ? fetchedRequirements(MODULE_NAME, fetched, engine) : undefined;
    if (found && found.remoteModules.length + found.unreadModules.length === 0) return found.providers;
    const cause = failure ?? found?.unreadModules[0]?.reason ?? '';
    throw new UserError(
      `${engine} could not fetch the module ${moduleLabel(call)}.\n${withoutCredentials(cause, call)}`,
    );
  });
}

function fetchedModules(folder: string): Map<string, string> {
  const manifest = path.join(folder, '.terraform/modules/modules.json');
  if (!fs.existsSync(manifest)) return new Map();
  const modules: Array<{ Key: string; Dir: string }> =
    JSON.parse(fs.readFileSync(manifest, 'utf8')).Modules ?? [];
  return new Map(modules.map(({ Key, Dir }) => [Key, path.resolve(folder, Dir)]));
}

/** The engines quote a module's source when they cannot fetch it. */
function withoutCredentials(output: string, { source }: ModuleCall): string {
  const [location = '', query = ''] = source.split('?');
  const userInformation = /:\/\/(.*)@/.exec(location)?.[1]?.split(':') ?? [];
  const values = query.split('&').flatMap((pair) => /^(?!ref=)[^=]*=(.*)/.exec(pair)?.[1] ?? []);
  const secrets = [...userInformation, ...values].filter((secret) => secret.length > 3);
  return secrets.reduce((text, secret) => text.replaceAll(secret, '***'), output);
}

async function inScratchFolder<T>(config: object, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'groundwork-lock-'));
  try {
    fs.writeFileSync(path.join(folder, 'main.tf.json'), JSON.stringify(config));
    return await work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Resolves to what the engine said if it failed. */
function runEngine(engine: Engine, folder: string, args: string[]): Promise<string | undefined> {
  const named = process.env.TERRAFORM_BINARY_NAME;
  const program = named && engineOf(named) === engine ? named : engine;
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !FOREIGN_SETTINGS.test(name)),
  );
  return new Promise((resolve, reject) => {
    execFile(
      program,
      [`-chdir=${folder}`, ...args, '-no-color'],
      { env, maxBuffer: Infinity },
      (error, _, stderr) => {
        if (errorCode(error) !== 'ENOENT') return resolve(error ? stderr.trim() || error.message : undefined);
        reject(
          new UserError(
            `${program} is needed for registry providers and remote modules. Put it on the PATH, or name it in TERRAFORM_BINARY_NAME.`,
          ),
        );
      },
    );
  });
}
