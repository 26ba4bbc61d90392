import * as fs from 'node:fs';
import { readText } from '../hcl/decode';
import { HclError } from '../hcl/error';
import { literalAttribute } from '../hcl/literal';
import { parseHcl } from '../hcl/parse';
import { Block } from '../hcl/syntax';
import { compareAddresses, Engine, providerAddress } from './address';
import { canonicalConstraints, isConstraint, isVersion } from './versions';

export const LOCK_FILE = '.terraform.lock.hcl';

export interface LockEntry {
  readonly version: string;
  /** Canonical, or empty. */
  readonly constraints: string;
  readonly hashes: readonly string[];
  readonly line?: number;
}

/** Entries by provider address. */
export type Lock = Map<string, LockEntry>;

const ENTRY_ATTRIBUTES = ['version', 'constraints', 'hashes'];
const REMEDY = 'Restore the file from version control, or delete the faulty part and run `groundwork lock`.';

export const isH1 = (hash: string) => hash.startsWith('h1:');
export const isZh = (hash: string) => hash.startsWith('zh:');

/** Empty if there is no such file. Throws an `HclError`. */
export function readLock(file: string): Lock {
  const lock: Lock = new Map();
  if (!fs.existsSync(file)) return lock;
  const { attributes, blocks } = parseHcl(readText(file));
  const stray =
    attributes[0] ?? blocks.find(({ type, labels }) => type !== 'provider' || labels.length !== 1);
  if (stray) throw new HclError('A lock file holds only `provider "ADDRESS"` blocks.', REMEDY, stray.line);
  for (const block of blocks) {
    const address = block.labels[0]!;
    if (lock.has(address)) throw new HclError(`${address} is locked twice.`, REMEDY, block.line);
    lock.set(address, readEntry(address, block));
  }
  return lock;
}

/** The comment that the engine itself puts first. */
export function engineHeader(engine: Engine): string {
  return `# This file is maintained automatically by "${engine} init".\n# Manual edits may be lost in future updates.\n`;
}

/** Byte for byte as the engines write it. */
export function formatLock(lock: Lock, header: string): string {
  const blocks = [...lock]
    .sort(([a], [b]) => compareAddresses(a, b))
    .map(([address, { version, constraints, hashes }]) => {
      const versions = constraints
        ? [`version     = "${version}"`, `constraints = "${constraints}"`]
        : [`version = "${version}"`];
      const listed = [...new Set(hashes)].sort().map((hash) => `  "${hash}",`);
      const lines = [...versions, ...(listed.length > 0 ? ['hashes = [', ...listed, ']'] : [])];
      return `\nprovider "${address}" {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
    });
  return header + blocks.join('');
}

function readEntry(address: string, block: Block): LockEntry {
  const fault = (problem: string, attribute?: string) =>
    new HclError(problem, REMEDY, (block.attributes.find(({ name }) => name === attribute) ?? block).line);
  if (providerAddress(address, 'terraform') !== address) {
    throw fault('A locked provider is named HOST/NAMESPACE/TYPE, in lower case.');
  }
  const stray = block.attributes.find(({ name }) => !ENTRY_ATTRIBUTES.includes(name));
  if (stray || block.blocks.length > 0) {
    throw fault(`The entry of ${address} may hold only version, constraints and hashes.`, stray?.name);
  }
  const [version, constraints = '', hashes = []] = ENTRY_ATTRIBUTES.map((name) =>
    literalAttribute(block, name),
  );
  if (typeof version !== 'string' || !isVersion(version)) {
    throw fault(`The entry of ${address} needs a version like "1.2.3".`, 'version');
  }
  if (typeof constraints !== 'string' || !isConstraint(constraints)) {
    throw fault(`The constraints of ${address} are not version constraints.`, 'constraints');
  }
  if (!Array.isArray(hashes) || !hashes.every(isHash)) {
    throw fault(`The hashes of ${address} must be a list of strings like "h1:...".`, 'hashes');
  }
  return { version, constraints: canonicalConstraints([constraints]), hashes, line: block.line };
}

export function isHash(value: unknown): value is string {
  return typeof value === 'string' && /^\w+:[\w+/=.:-]+$/.test(value);
}
