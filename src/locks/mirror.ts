/** Finds provider packages in filesystem mirrors, where the engines find them. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { defineRule, displayPath, finding, RuleFinding } from '../common/finding';
import { Engine, ENGINES, otherEnginesAddress, providerType } from './address';
import { isVersion } from './versions';

const NOT_FOUND = defineRule({
  id: 'lock-mirror-missing',
  severity: 'error',
  summary: 'A path in `mirrors` is not a folder.',
});
const LAYOUT = defineRule({
  id: 'lock-mirror-layout',
  severity: 'error',
  summary:
    "A mirror holds a provider where the engine does not look: a level too deep or too shallow, under the other engine's host, behind a symlink or under a malformed name.",
});

export interface MirrorPackage {
  readonly address: string;
  readonly version: string;
  readonly platform: string;
  /** The zip, or the folder of an unpacked package. */
  readonly path: string;
  readonly packed: boolean;
}

/** One package for each version and platform. The first mirror wins, and in it the unpacked layout. */
export function findPackages(mirrors: readonly string[], address: string): MirrorPackage[] {
  const packages = new Map<string, MirrorPackage>();
  for (const folder of mirrors.flatMap((mirror) => providerFolders(mirror, address))) {
    for (const found of [...unpackedIn(folder, address), ...packedIn(folder, address)]) {
      const key = `${found.version} ${found.platform}`;
      if (!packages.has(key)) packages.set(key, found);
    }
  }
  return [...packages.values()];
}

/** Where a package belongs, from the root of a mirror. */
export function layoutPath({ address, version, platform, packed }: Omit<MirrorPackage, 'path'>): string {
  return packed
    ? `${address}/terraform-provider-${providerType(address)}_${version}_${platform}.zip`
    : `${address}/${version}/${platform}`;
}

export function checkMirrorsExist(mirrors: readonly string[]): RuleFinding[] {
  return mirrors
    .filter((mirror) => !isFolder(mirror))
    .map((mirror) =>
      finding(NOT_FOUND, {
        subject: displayPath(mirror),
        location: { file: mirror },
        message: 'This provider mirror is not a folder.',
        remedy: 'Create it, or correct `mirrors`. Its paths are relative to the working directory.',
      }),
    );
}

/** For a provider without packages: whether a mirror was meant to hold it. */
export function checkLayout(mirrors: readonly string[], address: string, engine: Engine): RuleFinding[] {
  const places = [
    address,
    `plugins/${address}`,
    `terraform.d/plugins/${address}`,
    address.slice(address.indexOf('/') + 1),
    otherEnginesAddress(address, engine) ?? address,
  ];
  const misplaced = mirrors
    .flatMap((mirror) => places.map((place) => path.join(mirror, place)))
    .find(isFolder);
  if (!misplaced) return [];
  const example = (packed: boolean) =>
    layoutPath({ address, version: 'VERSION', platform: 'OS_ARCH', packed });
  return [
    finding(LAYOUT, {
      subject: address,
      location: { file: misplaced },
      message: `${ENGINES[engine].title} finds no package of ${address} here.`,
      remedy: `From the mirror's root, lay packages out as ${example(false)}/ or ${example(true)}, with no symlink on the way.`,
    }),
  ];
}

function providerFolders(mirror: string, address: string): string[] {
  const descend = (folders: string[], part: string) =>
    folders.flatMap((folder) =>
      realSubfolders(folder)
        .filter((name) => name.toLowerCase() === part)
        .map((name) => path.join(folder, name)),
    );
  return address.split('/').reduce(descend, isFolder(mirror) ? [mirror] : []);
}

function unpackedIn(folder: string, address: string): MirrorPackage[] {
  return realSubfolders(folder)
    .filter(isVersion)
    .flatMap((version) =>
      fs.readdirSync(path.join(folder, version)).map((platform) => ({
        address,
        version,
        platform,
        path: path.join(folder, version, platform),
        packed: false,
      })),
    )
    .filter((found) => isFolder(found.path));
}

function packedIn(folder: string, address: string): MirrorPackage[] {
  const prefix = `terraform-provider-${providerType(address)}_`;
  return fs.readdirSync(folder).flatMap((name) => {
    const lowerCase = name.toLowerCase();
    const [, version = '', platform = ''] = /^([^_]+)_(.+)\.zip$/.exec(lowerCase.slice(prefix.length)) ?? [];
    if (!lowerCase.startsWith(prefix) || !isVersion(version)) return [];
    return { address, version, platform, path: path.join(folder, name), packed: true };
  });
}

/** The engines follow a symlink only at the root of a mirror and at a package. */
function realSubfolders(folder: string): string[] {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? entry.name : []));
}

function isFolder(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isDirectory();
}
