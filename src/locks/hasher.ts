import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { cacheDirectory } from '../common/cache-directory';
import { fileStamp } from '../common/file-stamp';
import { writeFileAtomically } from '../common/write-file';
import type { HashResult, PackageHashes } from './hash-package';
import { MirrorPackage } from './mirror';
import { filesUnder } from './package-files';

const CACHE_VERSION = 1;

/** Hashes packages, and remembers the results in the user's cache for as long as their files are untouched. */
export class Hasher {
  private readonly known = new Map<string, HashResult>();

  hashesOf(found: MirrorPackage): HashResult {
    this.prepare([found]);
    return this.known.get(found.path)!;
  }

  /** Hashing several packages in one go is faster than asking for each. */
  prepare(packages: readonly MirrorPackage[]): void {
    const missing: Array<{ found: MirrorPackage; stamp?: string }> = [];
    for (const found of new Map(packages.map((each) => [each.path, each])).values()) {
      if (this.known.has(found.path)) continue;
      const stamp = stampOf(found);
      const cached = stamp && readCached(found, stamp);
      if (cached) this.known.set(found.path, cached);
      else missing.push({ found, stamp });
    }
    if (missing.length === 0) return;

    const results = hashInChild(missing.map(({ found }) => found));
    missing.forEach(({ found, stamp }, index) => {
      const result = results[index]!;
      this.known.set(found.path, result);
      if (stamp && 'h1' in result) writeCached(found, stamp, result);
    });
  }
}

/** Synth is synchronous, and Node unpacks a zip in pieces only asynchronously. So another process does it. */
function hashInChild(packages: MirrorPackage[]): HashResult[] {
  // The build bundles src/bin/hash-packages.ts into this text.
  const program = require('./hash-packages.generated') as string;
  const input = `${program}\nprogram.printHashes(${JSON.stringify(packages)});`;
  // The app's NODE_OPTIONS may load a compiler or open a debugger's port.
  const env = { ...process.env, NODE_OPTIONS: '' };
  const output = execFileSync(process.execPath, ['--input-type=commonjs'], { input, env, encoding: 'utf8' });
  return JSON.parse(output);
}

/**
 * Changes whenever the package does. There is none for a package that cannot be read, or that changed so
 * recently that the file system's clock might not show the next change.
 */
function stampOf(found: MirrorPackage): string | undefined {
  try {
    const names = found.packed ? [''] : filesUnder(found.path);
    const now = Date.now();
    const stamps = names.map((name) => fileStamp(fs.statSync(path.join(found.path, name)), now));
    return stamps.includes(undefined) ? undefined : JSON.stringify([names, stamps]);
  } catch {
    return undefined;
  }
}

function cacheFile(found: MirrorPackage): string {
  return path.join(
    cacheDirectory('provider-hashes'),
    `${createHash('sha256').update(found.path).digest('hex')}.json`,
  );
}

function readCached(found: MirrorPackage, stamp: string): PackageHashes | undefined {
  try {
    const cached = JSON.parse(fs.readFileSync(cacheFile(found), 'utf8'));
    return cached.version === CACHE_VERSION && cached.stamp === stamp ? cached.hashes : undefined;
  } catch {
    return undefined;
  }
}

function writeCached(found: MirrorPackage, stamp: string, hashes: PackageHashes): void {
  try {
    writeFileAtomically(cacheFile(found), JSON.stringify({ version: CACHE_VERSION, stamp, hashes }));
  } catch {
    // A read-only home costs time, and must not fail a synth.
  }
}
