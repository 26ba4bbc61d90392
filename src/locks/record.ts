/** What `groundwork lock` learnt that a lock file has no place for. It is committed beside the lock file. */
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { readText } from '../hcl/decode';
import { HclError } from '../hcl/error';
import { literalValue } from '../hcl/literal';
import { parseJson } from '../hcl/parse';
import { isHash } from './lock-file';
import { ModuleCall, Requirement } from './requirements';

export const RECORD_FILE = 'groundwork.lock.json';
const VERSION = 1;

export interface ProviderRecord {
  readonly version: string;
  readonly origin: 'mirror' | 'registry';
  /** The hashes of each platform's package. None means that the registry has no such package. */
  readonly platforms: Readonly<Record<string, readonly string[]>>;
}

export interface LockRecord {
  /** By address. */
  readonly providers: Map<string, ProviderRecord>;
  /** What each remote module requires, with the modules that it calls. By `moduleKey`. */
  readonly modules: Map<string, readonly Requirement[]>;
}

/** Empty if there is no such file. Throws an `HclError`. */
export function readRecord(file: string): LockRecord {
  if (!fs.existsSync(file)) return { providers: new Map(), modules: new Map() };
  const content = Object(parse(readText(file).replace(/^\ufeff/, '')));
  if (typeof content.version === 'number' && content.version !== VERSION) {
    throw new HclError(
      `The file has format ${content.version}, and this release reads ${VERSION}.`,
      'Upgrade cdktf-groundwork.',
    );
  }
  const record: LockRecord = {
    providers: new Map(Object.entries(content.providers ?? {})),
    modules: new Map(Object.entries(content.modules ?? {})),
  };
  if (content.version === VERSION && isWellFormed(record)) return record;
  throw new HclError(
    'The file is not as `groundwork lock` writes it.',
    'Restore it from version control, or delete it and run `groundwork lock`.',
  );
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Our own grammar takes time to load, but names the line and the cause.
    return literalValue(parseJson(text));
  }
}

export function formatRecord({ providers, modules }: LockRecord): string {
  const content = {
    '//': 'Written by `groundwork lock`. Commit it with .terraform.lock.hcl.',
    version: VERSION,
    providers: sortedObject(
      [...providers].map(([address, { version, origin, platforms }]) => [
        address,
        { version, origin, platforms: sortedObject(Object.entries(platforms)) },
      ]),
    ),
    modules: sortedObject([...modules]),
  };
  return `${JSON.stringify(content, null, 2)}\n`;
}

/** A module's source may hold credentials, so only its digest has the whole of it. */
export function moduleKey(call: ModuleCall): string {
  const digest = createHash('sha256')
    .update(`${call.source}\n${call.version ?? ''}`)
    .digest('hex');
  return `${moduleLabel(call)} #${digest.slice(0, 12)}`;
}

/** The source without user information, and with nothing of its query but `ref`. */
export function moduleLabel({ source, version }: ModuleCall): string {
  const [location = '', query] = source.split('?');
  const ref = new URLSearchParams(query).get('ref');
  return `${location.replace(/:\/\/.*@/, '://')}${ref ? `?ref=${ref}` : ''}${version ? ` ${version}` : ''}`;
}

function isWellFormed({ providers, modules }: LockRecord): boolean {
  const isHashList = (hashes: unknown) => Array.isArray(hashes) && hashes.every(isHash);
  const isProvider = (provider?: ProviderRecord) =>
    provider?.platforms &&
    ['mirror', 'registry'].includes(provider.origin) &&
    typeof provider.version === 'string' &&
    Object.values(provider.platforms).every(isHashList);
  const isRequirement = (requirement?: Requirement) =>
    typeof requirement?.source === 'string' && typeof requirement.constraint === 'string';
  return (
    [...providers.values()].every(isProvider) &&
    [...modules.values()].every((list) => Array.isArray(list) && list.every(isRequirement))
  );
}

function sortedObject(entries: Array<[string, unknown]>): object {
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
