import * as fs from 'node:fs';
import { UserError } from '../common/errors';
import { Bytes } from './entry';
import { Permissions } from './source/permissions';

/** Of job files, and of the clean-up settings in Terraform's state. */
export const JOB_VERSION = 1;

/** One SSH server and the way to log in. Numbers are text, because they may come from Terraform. */
export interface Login {
  readonly host: string;
  readonly port?: string;
  readonly user?: string;
  readonly privateKey?: string;
  readonly privateKeyEnv?: string;
  readonly privateKeyPath?: string;
  readonly password?: string;
  readonly passwordEnv?: string;
  readonly hostKey?: string;
  readonly hostId?: string;
}

export interface SshSettings extends Login {
  readonly jumpHost?: Login;
  readonly configFile?: string;
  readonly waitSeconds: number;
  readonly waitForCloudInit?: boolean;
}

export interface TargetSettings {
  /** Absent for this machine. */
  readonly ssh?: SshSettings;
  readonly sudo: boolean;
  readonly stateDirectory?: string;
}

export interface Hook {
  readonly command: string;
  /** Without them, any change counts. */
  readonly paths?: string[];
  readonly timeoutSeconds: number;
}

export interface Hooks {
  readonly validate: Hook[];
  readonly beforeChange: Hook[];
  readonly verify: Hook[];
  readonly onChange: Hook[];
  readonly healthCheck: Hook[];
  readonly afterChange: Hook[];
  readonly healthCheckAttempts: number;
  readonly healthCheckIntervalSeconds: number;
  readonly healthCheckDelaySeconds?: number;
  readonly healthCheckSuccesses?: number;
}

export interface Releases {
  /** The live release counts. */
  readonly keep: number;
  /** Relative paths, as text, none inside another. A folder's ends with a slash. */
  readonly shared: string[];
}

export interface GeneratedEntry extends Permissions {
  readonly path: Bytes;
  /** Absent for a folder. */
  readonly text?: string;
  /** Version 0.1 closed every file that holds a token. The files that it has placed keep that mode. */
  readonly formerMode?: number;
  /** `formerMode` or `mode` in octal, as Terraform has chosen by its state. */
  readonly chosenMode?: string;
}

/** Whose files are where. */
export interface Site {
  readonly version: number;
  readonly target: TargetSettings;
  readonly destination: string;
  /** Identifies one construct in one state. */
  readonly owner: string;
}

/** The ids of the construct's clean-up resource, and of the resource for this host and destination. */
export interface Cleanup {
  readonly cleanupId: string;
  readonly placeId: string;
}

export interface ProbeJob extends Site {
  /** The file in the stack folder that holds the `Neighbours`. Only `purge` and shared paths need them. */
  readonly neighbours?: string;
}

export interface SyncJob extends ProbeJob {
  /** The construct's path, by which other owners name it. */
  readonly label: string;
  readonly tree: { readonly folder: string; readonly contentHash: string };
  readonly generated: GeneratedEntry[];
  readonly inPlace: string[];
  readonly preserve: string[];
  readonly purge: string[];
  readonly releases?: Releases;
  readonly allowShrink: boolean;
  /** Of a `SyncedFile`, whose `destination` here is the file's folder. */
  readonly isSingleFile?: boolean;
  readonly hooks: Hooks;
  /** Text that must never reach the log. */
  readonly hidden: string[];
  /** Kept on the host, for the drift probe to return while nothing has changed. */
  readonly driftToken?: string;
  readonly cleanup?: Cleanup;
}

/** In a job file, stands for a string that Terraform completes: text, and the numbers of its values. */
export interface Template {
  readonly $parts: Array<string | number>;
}

export const VALUE_VARIABLE = 'GROUNDWORK_VALUE_';

export function readJob<T extends Site>(file: string, valueAt: (index: number) => string | undefined): T {
  if (!fs.existsSync(file)) throw stalePlan();
  const fill = (part: string | number) => {
    const value = typeof part === 'string' ? part : valueAt(part);
    if (value === undefined) throw new UserError('A value that this sync needs from Terraform is null.');
    return value;
  };
  return parseJob(fs.readFileSync(file, 'utf8'), (_, value) =>
    value?.$parts ? (value as Template).$parts.map(fill).join('') : value,
  );
}

export function parseJob<T extends Site>(json: string, revive?: Parameters<JSON['parse']>[1]): T {
  const job = JSON.parse(json, revive) as T;
  if (job.version === JOB_VERSION) return job;
  throw new UserError(`These settings have version ${job.version}. Upgrade cdktf-groundwork to read them.`);
}

export function stalePlan(): UserError {
  return new UserError(
    'The stack folder no longer holds the files that were planned. Run synth and plan again.',
  );
}
