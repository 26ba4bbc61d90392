// What releases, single files, locked images and cloud-init disks store. See upgrade.test.ts for how to record it.
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import * as groundwork from 'cdktf-groundwork';
import { serve } from '../download/support/server';
import { testProviderMirror, withTestProvider } from '../proxmox/support/site';
import { temporaryFolder, writeFiles } from '../support/files';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { succeeded } from '../support/run';
import { engines } from '../support/tools';
import { noise } from '../sync/support/trees';

const FIXTURES = path.join(__dirname, 'whole-deployments/fixtures');
const IMAGE = Buffer.concat([Buffer.from('QFI\xfb', 'latin1'), Buffer.from(' a disk image')]);
const LARGE = noise(400_000);
const FOLDERS = ['app', 'etc'];

beforeAll(testProviderMirror, BUILD_TIMEOUT);

async function openApp(engine, url: string) {
  const site = await withTestProvider({ engine });
  const host = temporaryFolder();
  const define = (stack) => {
    const where = { nodeName: 'pve', datastoreId: 'local' };
    const target = groundwork.Target.local({ stateDirectory: `${host}/state` });
    const image = new groundwork.DownloadedImage(stack, 'download', {
      url,
      checksum: groundwork.Checksum.locked(),
    });
    new groundwork.ProxmoxImage(stack, 'disk', { ...where, image });
    const userData = groundwork.SnippetContent.cloudConfig({ packages: ['nginx'] });
    new groundwork.CloudInitDisk(stack, 'seed', { ...where, userData });
    new groundwork.SyncedFile(stack, 'motd', { content: 'hello', destination: `${host}/etc/motd`, target });
    new groundwork.SyncedDirectory(stack, 'app', {
      source: 'app',
      destination: `${host}/app`,
      target,
      releases: { keep: 3, shared: ['uploads/'] },
      detectDrift: true,
    });
  };
  const write = (page: string, large = LARGE) =>
    site.project.write({ 'app/index.html': page, 'app/large': large });
  /** A claim's name ends with a hash of its destination, which is another one in each test. */
  const marks = [
    [host, '/HOST'],
    ...FOLDERS.map((name) => [hash('sha256', `${host}/${name}`).slice(0, 16), `HASH-OF-${name}`]),
  ];
  const portable = (text: string) => marks.reduce((done, [real, mark]) => done.replaceAll(real, mark), text);
  const local = (text: string) => marks.reduce((done, [real, mark]) => done.replaceAll(mark, real), text);
  return { site, host, define, write, portable, local };
}

/** Git would lose the modes and the empty folders. */
function describeTree(root: string, name = ''): object[] {
  const file = path.join(root, name);
  const stat = fs.lstatSync(file);
  const mode = stat.mode & 0o777;
  if (stat.isSymbolicLink()) return [{ name, link: fs.readlinkSync(file) }];
  if (stat.isFile())
    return [{ name, mode, text: name.endsWith('/large') ? null : fs.readFileSync(file, 'latin1') }];
  return [
    { name, mode },
    ...fs.readdirSync(file).flatMap((child) => describeTree(root, path.join(name, child))),
  ];
}

function restoreTree(root: string, entries): void {
  for (const { name, mode, text, link } of entries) {
    const file = path.join(root, name);
    if (link) fs.symlinkSync(link, file);
    else if (text === undefined) fs.mkdirSync(file, { recursive: true, mode });
    else fs.writeFileSync(file, text === null ? LARGE : Buffer.from(text, 'latin1'), { mode });
  }
}

if (process.env.RECORD_RELEASE) {
  test('records this release', async () => {
    const url = `${(await serve({ '/disk.qcow2': IMAGE })).origin}/disk.qcow2`;
    const { site, host, define, write, portable } = await openApp('terraform', url);
    write('first');
    expect(() => site.synth(define)).toThrow('groundwork lock');
    succeeded(await site.project.cli('lock'));
    await site.deploy(define);
    write('second');
    await site.deploy(define);
    const folder = path.join(FIXTURES, process.env.RECORD_RELEASE);
    writeFiles(folder, {
      url,
      'state.json': portable(site.project.stateText()),
      'host.json': portable(JSON.stringify(describeTree(host), null, 2)),
      'groundwork.lock.json': fs.readFileSync(site.project.path('groundwork.lock.json')),
    });
    fs.cpSync(path.join(site.cluster.folder, 'nodes'), path.join(folder, 'nodes'), { recursive: true });
  });
}

describe.each(fs.readdirSync(FIXTURES))('release %s', (release) => {
  const fixture = (name: string) => path.join(FIXTURES, release, name);
  const stored = (name: string) => fs.readFileSync(fixture(name), 'utf8');

  test.each(engines)(
    '%s plans no change, and the kept release and the block sums still count',
    async (engine) => {
      // Nothing answers at this URL any more, and nothing may ask.
      const { site, host, define, write, local } = await openApp(engine, stored('url'));
      restoreTree(host, JSON.parse(local(stored('host.json'))));
      fs.cpSync(fixture('nodes'), path.join(site.cluster.folder, 'nodes'), { recursive: true });
      site.project.write({
        'terraform.main.tfstate': local(stored('state.json')),
        'groundwork.lock.json': stored('groundwork.lock.json'),
      });
      write('second');
      site.synth(define);
      expect((await site.project.plan()).output).toContain('No changes');

      write('first');
      site.synth(define);
      expect((await site.project.apply()).output).toMatch(/1 changed, 0 removed, 0 B sent/);
      expect(fs.readFileSync(`${host}/app/current/index.html`, 'utf8')).toBe('first');

      write('first', Buffer.concat([LARGE, Buffer.from('more')]));
      site.synth(define);
      expect((await site.project.apply()).output).toMatch(/1 changed, 0 removed, (\d+ B|\d(\.\d)? KiB) sent/);
    },
  );
});
