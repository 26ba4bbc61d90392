// A disk that ignores case. It takes root, FUSE, and the packages exfat-fuse and exfatprogs.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { toolPath } from '../support/tools';
import { Site } from './support/site';
import { readTree } from './support/trees';

const env = { ...process.env, PATH: toolPath };
const needs = 'command -v mkfs.exfat && command -v mount.exfat-fuse && [ -w /dev/fuse ] && losetup -f';
const testWithExfat =
  process.getuid() === 0 && spawnSync('sh', ['-c', needs], { env }).status === 0 ? test : test.skip;
const system = (program: string, ...args: string[]) =>
  execFileSync(program, args, { env, encoding: 'utf8' }).trim();

async function onExfat(files: Record<string, string>, use: (site: Site) => Promise<void>): Promise<void> {
  const site = new Site(undefined, files);
  // The disk gives every file the same mode.
  site.props = {
    permissions: [{ pattern: '*', mode: '0755' }],
    onChange: ['cat "$GROUNDWORK_CHANGED" >../log'],
  };
  site.write({ disk: Buffer.alloc(8 << 20) });
  system('mkfs.exfat', site.path('disk'));
  const device = system('losetup', '--find', '--show', site.path('disk'));
  try {
    fs.mkdirSync(site.destination);
    system('mount.exfat-fuse', '-o', 'umask=022,entry_timeout=0,attr_timeout=0', device, site.destination);
    await use(site).finally(() => system('umount', '-l', site.destination));
  } finally {
    system('losetup', '--detach', device);
  }
}

testWithExfat('a file or folder whose name changes only in case is renamed', () =>
  onExfat({ 'logo.png': 'l', 'docs/kept': 'k', 'docs/page': 'one', 'docs/gone': 'g' }, async (site) => {
    await site.sync();
    site.editOnHost({ 'docs/foreign': 'f' });
    site.remove('logo.png', 'docs');
    site.edit({ 'Logo.png': 'l', 'Docs/kept': 'k', 'Docs/Page': 'two' });
    expect((await site.sync()).output).not.toContain('Saved');
    const expected = { Docs: '755/', 'Docs/foreign': '755 f', 'Docs/kept': '755 k', 'Docs/Page': '755 two' };
    expect(readTree(site.destination)).toEqual({ ...expected, 'Logo.png': '755 l' });
    expect(site.takeLog()).toContain('Logo.png');

    site.remove('Logo.png');
    expect((await site.sync()).output).toContain('0 added, 0 changed, 1 removed');
    expect(readTree(site.destination)).toEqual(expected);
  }),
);

testWithExfat('two names that differ only in case are refused', () =>
  onExfat({ README: 'one', readme: 'two' }, async (site) => {
    expect((await site.trySync()).output).toContain(
      "both README and readme, which are one name on the host's disk",
    );
    expect(readTree(site.destination)).toEqual({});
  }),
);
