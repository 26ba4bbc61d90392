/** The hashes by which lock files know a provider package. */
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorMessage } from '../common/errors';
import { providerType } from './address';
import { MirrorPackage } from './mirror';
import { filesUnder } from './package-files';
import { readZip } from './zip';

export interface PackageHashes {
  /** Of the files once installed. This is what the engines record. */
  readonly h1: string;
  /** Of a zip's bytes. */
  readonly zh?: string;
  /** What the engines compute before they extract a zip. Directory entries make it differ from `h1`. */
  readonly h1OfEntries?: string;
}

export type HashResult = PackageHashes | { readonly fault: string };

/** File names, one character for each byte, with the SHA-256 of their content. */
type Digests = Array<[name: string, digest: string]>;

export async function hashPackage(found: MirrorPackage): Promise<HashResult> {
  try {
    return await (found.packed ? hashZip(found) : hashFolder(found));
  } catch (error) {
    return { fault: errorMessage(error) };
  }
}

async function hashFolder({ path: folder, address }: MirrorPackage): Promise<PackageHashes> {
  const files: Digests = [];
  for (const name of filesUnder(folder)) {
    const file = path.join(folder, name);
    if (!fs.statSync(file).isFile()) throw new Error(`${name} in it is neither a file nor a link to one`);
    files.push([Buffer.from(name).toString('latin1'), await sha256Of(file)]);
  }
  requireProgram(files, address);
  return { h1: h1Of(files) };
}

async function hashZip({ path: zip, address }: MirrorPackage): Promise<PackageHashes> {
  const entries: Digests = [];
  for await (const { name, content } of readZip(zip)) {
    const hash = createHash('sha256');
    for await (const piece of content) hash.update(piece);
    entries.push([name, hash.digest('hex')]);
  }
  const files = entries.filter(([name]) => !name.endsWith('/'));
  const extracted = [...new Map(files.map(([name, digest]) => [path.posix.join('.', name), digest]))];
  requireProgram(extracted, address);
  return { h1: h1Of(extracted), zh: `zh:${await sha256Of(zip)}`, h1OfEntries: h1Of(entries) };
}

function requireProgram(files: Digests, address: string): void {
  const program = `terraform-provider-${providerType(address)}`;
  const isProgram = (name: string) =>
    name.startsWith(program) && /^([_.][^/]*)?$/.test(name.slice(program.length));
  if (!files.some(([name]) => isProgram(name)))
    throw new Error(`it has no file named ${program} at its top level`);
}

function h1Of(files: Digests): string {
  const lines = [...files]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, digest]) => `${digest}  ${name}\n`);
  return `h1:${createHash('sha256').update(lines.join(''), 'latin1').digest('base64')}`;
}

async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const piece of fs.createReadStream(file, { highWaterMark: 1 << 20 })) hash.update(piece);
  return hash.digest('hex');
}
