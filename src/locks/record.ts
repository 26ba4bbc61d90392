/** What `groundwork lock` learnt that Terraform's lock file has no place for, and the digests of images. */
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { Digest, HEX_LENGTHS } from '../download/digest';
import { readText } from '../hcl/decode';
import { HclError } from '../hcl/error';
import { literalValue } from '../hcl/literal';
import { parseJson } from '../hcl/parse';
import { isHash } from './lock-file';
import { ModuleCall, Requirement } from './requirements';

export const RECORD_FILE = 'groundwork.lock.json';
/** Format 2 added images. A file without any stays in format 1, which 0.1.0 reads too. */
const WITHOUT_IMAGES = 1;
const WITH_IMAGES = 2;

export interface ProviderRecord {
  readonly version: string;
  readonly origin: 'mirror' | 'registry';
  /** The hashes of each platform's package. None means that the registry has no such package. */
  readonly platforms: Readonly<Record<string, readonly string[]>>;
}

export interface LockedImage extends Digest {
  /** The fingerprint of the OpenPGP key that signed the digest, by the hash of each `publicKey` that verified it. */
  readonly signers?: Readonly<Record<string, string>>;
}

export interface LockRecord {
  /** By address. */
  readonly providers: Map<string, ProviderRecord>;
  /** What each remote module requires, with the modules that it calls. By `moduleKey`. */
  readonly modules: Map<string, readonly Requirement[]>;
  /** The locked build of each image. By `imageKey`. */
  readonly images: Map<string, LockedImage>;
}

/** Empty if there is no such file. Throws an `HclError`. */
export function readRecord(file: string): LockRecord {
  if (!fs.existsSync(file)) return { providers: new Map(), modules: new Map(), images: new Map() };
  const content = Object(parse(readText(file).replace(/^\ufeff/, '')));
  const isReadable = [WITHOUT_IMAGES, WITH_IMAGES].includes(content.version);
  if (typeof content.version === 'number' && !isReadable) {
    throw new HclError(
      `The file has format ${content.version}, and this release reads ${WITHOUT_IMAGES} and ${WITH_IMAGES}.`,
      'Upgrade cdktf-groundwork.',
    );
  }
  const record: LockRecord = {
    providers: new Map(Object.entries(content.providers ?? {})),
    modules: new Map(Object.entries(content.modules ?? {})),
    images: new Map(Object.entries(content.images ?? {})),
  };
  if (isReadable && isWellFormed(record)) return record;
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

export function formatRecord({ providers, modules, images }: LockRecord): string {
  const content = {
    '//': 'Written by `groundwork lock`. Commit it with .terraform.lock.hcl.',
    version: images.size > 0 ? WITH_IMAGES : WITHOUT_IMAGES,
    providers: sortedObject(
      [...providers].map(([address, { version, origin, platforms }]) => [
        address,
        { version, origin, platforms: sortedObject(Object.entries(platforms)) },
      ]),
    ),
    modules: sortedObject([...modules]),
    images: images.size > 0 ? sortedObject([...images]) : undefined,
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

function isWellFormed({ providers, modules, images }: LockRecord): boolean {
  const isHashList = (hashes: unknown) => Array.isArray(hashes) && hashes.every(isHash);
  const isProvider = (provider?: ProviderRecord) =>
    provider?.platforms &&
    ['mirror', 'registry'].includes(provider.origin) &&
    typeof provider.version === 'string' &&
    Object.values(provider.platforms).every(isHashList);
  const isRequirement = (requirement?: Requirement) =>
    typeof requirement?.source === 'string' && typeof requirement.constraint === 'string';
  const isImage = (image?: LockedImage) =>
    typeof image?.hex === 'string' &&
    /^[0-9a-f]+$/.test(image.hex) &&
    image.hex.length === HEX_LENGTHS[image.algorithm];
  return (
    [...images.values()].every(isImage) &&
    [...providers.values()].every(isProvider) &&
    [...modules.values()].every((list) => Array.isArray(list) && list.every(isRequirement))
  );
}

function sortedObject(entries: Array<[string, unknown]>): object {
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
