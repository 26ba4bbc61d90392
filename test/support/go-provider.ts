import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { run, succeeded } from './run';
import { root, toolsFolder } from './tools';

const goModule = path.join(root, 'test/providers');
const REGISTRY_HOSTS = ['registry.terraform.io', 'registry.opentofu.org'];

/** The first build compiles the plugin framework, so give `beforeAll` this time-out. */
export const BUILD_TIMEOUT = 900_000;

/**
 * Builds the provider in test/providers/NAME, unless that source has been built before, and returns a
 * filesystem mirror that offers it to both engines as `source`.
 */
export async function goProviderMirror(
  name: string,
  { source = `groundwork/${name}`, version = '1.0.0' } = {},
) {
  const builds = path.join(toolsFolder, 'go-providers');
  const mirror = path.join(builds, `${name}-${hashOf(name, `${source} ${version}`)}`);
  if (fs.existsSync(mirror)) return mirror;

  fs.mkdirSync(builds, { recursive: true });
  const draft = fs.mkdtempSync(`${mirror}.draft-`);
  try {
    const platform = (await go('env', 'GOOS', 'GOARCH')).trim().replace(/\s+/, '_');
    const binary = `terraform-provider-${path.basename(source)}_v${version}`;
    const [built, copy] = REGISTRY_HOSTS.map((host) =>
      path.join(draft, host, source, version, platform, binary),
    );
    await go('build', '-trimpath', '-buildvcs=false', '-ldflags=-s -w', '-o', built, `./${name}`);
    fs.cpSync(built, copy);
    fs.renameSync(draft, mirror);
  } catch (error) {
    // Another process may have finished the same build first.
    if (!fs.existsSync(mirror)) throw error;
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
  return mirror;
}

async function go(...args: string[]): Promise<string> {
  return succeeded(await run('go', args, { cwd: goModule, env: { CGO_ENABLED: '0' } })).stdout;
}

function hashOf(name: string, address: string): string {
  const own = fs.readdirSync(path.join(goModule, name), { recursive: true }).map((file) => `${name}/${file}`);
  const hash = createHash('sha256').update(address);
  for (const file of ['go.mod', 'go.sum', ...own.sort()]) {
    const absolute = path.join(goModule, file);
    if (fs.statSync(absolute).isFile()) hash.update(`\0${file}\0`).update(fs.readFileSync(absolute));
  }
  return hash.digest('hex').slice(0, 16);
}
