import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFileAtomically } from '../common/write-file';
import { layoutPath, MirrorPackage } from './mirror';
import { filesUnder } from './package-files';

/** The mirror that the engines use unasked, below the folder where they start. */
export const IMPLIED_MIRROR = 'terraform.d/plugins';

/** What we placed and from which state of its source, so that we copy only changes and delete only ours. */
const PLACED_FILE = '.groundwork-bundle.json';
const VERSION = 1;

/** Makes `packages` the ones that we keep in the stack's own mirror. */
export function bundlePackages(stackFolder: string, packages: readonly MirrorPackage[]): void {
  const mirror = path.join(stackFolder, IMPLIED_MIRROR);
  const placedFile = path.join(mirror, PLACED_FILE);
  if (packages.length === 0 && !fs.existsSync(placedFile)) return;
  const before = readPlaced(placedFile);
  const sources = new Map(packages.flatMap(filesOf).filter(([, source]) => isFile(source)));

  for (const name of Object.keys(before)) if (!sources.has(name)) removeWithEmptyParents(mirror, name);
  const placed: Record<string, string> = {};
  for (const [name, source] of sources) {
    const target = path.join(mirror, name);
    const { ino, size, mtimeMs, ctimeMs } = fs.statSync(source);
    placed[name] = [ino, size, mtimeMs, ctimeMs].join();
    if (placed[name] === before[name] && fs.existsSync(target)) continue;
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.rmSync(target, { force: true });
    fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  }
  if (sources.size > 0) writeFileAtomically(placedFile, JSON.stringify({ version: VERSION, files: placed }));
  else fs.rmSync(placedFile, { force: true });
}

function filesOf(found: MirrorPackage): Array<[name: string, source: string]> {
  if (found.packed) return [[layoutPath(found), found.path]];
  return filesUnder(found.path).map((name) => [`${layoutPath(found)}/${name}`, path.join(found.path, name)]);
}

function readPlaced(file: string): Record<string, string> {
  try {
    const { version, files } = JSON.parse(fs.readFileSync(file, 'utf8'));
    return version === VERSION ? files : {};
  } catch {
    return {};
  }
}

/** To the engines, an empty platform folder is still a package. */
function removeWithEmptyParents(mirror: string, name: string): void {
  fs.rmSync(path.join(mirror, name), { force: true });
  for (let parent = path.dirname(name); parent !== '.'; parent = path.dirname(parent)) {
    const folder = path.join(mirror, parent);
    if (!fs.existsSync(folder) || fs.readdirSync(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}

function isFile(file: string): boolean {
  return fs.statSync(file, { throwIfNoEntry: false })?.isFile() ?? false;
}
