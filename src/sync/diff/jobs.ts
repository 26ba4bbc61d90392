import * as fs from 'node:fs';
import * as path from 'node:path';
import { stagedFiles } from '../../common/stack-folders';
import { EngineOptions, evaluateAll, readable } from '../../common/terraform-values';
import { octal } from '../entry';
import { readJob, SyncJob } from '../job';
import { SYNC_RECORD_PREFIX, SyncRecord } from './sync-record';

/** Stands in a job for a value that only an apply knows. */
export const UNKNOWN = '\0unknown\0';

/** One run of the runner that an apply may start. */
export interface HostJob {
  readonly construct: string;
  /** The element of `forEach`. */
  readonly key?: string;
  /** Absent if the elements of `forEach` are unknown. */
  readonly job?: SyncJob;
}

/** Whether a part of a job holds a value that only an apply knows. */
export function isUnknown(part: unknown): boolean {
  if (typeof part === 'string') return part.includes(UNKNOWN);
  return typeof part === 'object' && part !== null && Object.values(part).some(isUnknown);
}

export function readSyncRecords(stackFolder: string): SyncRecord[] {
  return stagedFiles(stackFolder, SYNC_RECORD_PREFIX)
    .map((file): SyncRecord => JSON.parse(fs.readFileSync(file, 'utf8')))
    .sort((a, b) => a.constructPath.localeCompare(b.constructPath, 'en', { numeric: true }));
}

/** The job as far as synth knew it. */
export function unevaluatedJob(stackFolder: string, { jobFile }: SyncRecord): SyncJob {
  return readJob(path.join(stackFolder, jobFile), () => UNKNOWN);
}

/** The jobs, with the values that the engine has for their tokens now. */
export function evaluateJobs(stackFolder: string, records: SyncRecord[], options: EngineOptions): HostJob[] {
  const results = evaluateAll(stackFolder, records.map(instancesExpression), options);

  return records.flatMap(({ constructPath: construct, jobFile, values: expressions }, index) => {
    const instances = results[index] as Array<unknown[] | undefined> | undefined;
    return (instances ?? [undefined]).map((instance): HostJob => {
      if (!instance) return { construct };
      const [key, ...values] = instance;
      const job = readJob<SyncJob>(path.join(stackFolder, jobFile), (number) => {
        const value = values[number];
        if (value === undefined) return givenVariable(expressions[number]!, options) ?? UNKNOWN;
        return value === null ? undefined : String(value);
      });
      return { construct, key: (key as string | null) ?? undefined, job: withKnownModes(job) };
    });
  });
}

/** Terraform chooses the modes at the first apply: of a new construct, or of one that version 0.1 created. */
function withKnownModes(job: SyncJob): SyncJob {
  const generated = job.generated.map((entry) => {
    if (!isUnknown(entry.chosenMode)) return entry;
    return { ...entry, chosenMode: octal(isUnknown(job.owner) ? entry.mode : entry.formerMode!) };
  });
  return { ...job, generated };
}

/** A tuple for each instance of the resource: its key, and then its values. */
function instancesExpression({ values, forEach }: SyncRecord): string {
  const tuple = (key: string) => `[${[key, ...values].map(readable).join(',')}]`;
  if (forEach === undefined) return `[${tuple('null')}]`;
  const each = `{ key = each_key, value = each_value }`;
  return `[for each_key, each_value in ${forEach} : [for each in [${each}] : ${tuple('each.key')}][0]]`;
}

/** The engine never prints an ephemeral variable, such as a private key. We can read it where the engine did. */
function givenVariable(expression: string, { engineArguments }: EngineOptions): string | undefined {
  const name = /^(?:\w*sensitive\()*var\.([\w-]+)\)*$/.exec(expression)?.[1];
  if (name === undefined) return undefined;
  const flag = `-var=${name}=`;
  const given = engineArguments.filter((argument) => argument.startsWith(flag)).at(-1);
  return given?.slice(flag.length) ?? process.env[`TF_VAR_${name}`];
}
