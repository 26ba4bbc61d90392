// What users stored with each release must open in every later one. Never edit a release's fixtures.
// To add those of a new release: RECORD_RELEASE=0.2.0 npm test -- test/upgrade
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import * as groundwork from 'cdktf-groundwork';
import { formatRecord, readRecord } from '../../src/locks/record';
import { PlainResource } from '../../src/cdktf/blocks';
import { serve, sha256 } from '../download/support/server';
import { testProviderMirror, withTestProvider } from '../proxmox/support/site';
import { writeFiles } from '../support/files';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { succeeded } from '../support/run';
import { startSshd } from '../support/sshd';
import { engines, providerMirror, root } from '../support/tools';
import { noise, readTree } from '../sync/support/trees';

const FIXTURES = path.join(__dirname, 'fixtures');
const IMAGE = 'a disk image';
const SOURCE = { 'index.html': 'hello', 'conf/app.conf': 'a = 1\n', 'old/é.txt': 'old', large: noise(6e6) };

beforeAll(testProviderMirror, BUILD_TIMEOUT);

async function openApp(engine, inventory: string) {
  const site = await withTestProvider({ engine });
  const [sshd, server] = await Promise.all([startSshd(), serve({ '/disk.qcow2': IMAGE })]);
  const destination = path.join(sshd.makeFolder('srv'), 'site');
  site.project.write({
    ssh_config: `Port ${sshd.port}\nUser ${sshd.user}\nIdentityFile ${sshd.privateKeyPath}\nUserKnownHostsFile none\n`,
  });
  writeFiles(site.project.path('site'), SOURCE);

  const define = (stack) => {
    const where = { nodeName: 'pve', datastoreId: 'local' };
    const checksum = groundwork.Checksum.sha256(sha256(IMAGE));
    const image = new groundwork.DownloadedImage(stack, 'download', {
      url: `${server.origin}/disk.qcow2`,
      checksum,
    });
    new groundwork.ProxmoxImage(stack, 'disk', { ...where, image });
    groundwork.Suppressions.of(stack).add('datastore-no-ssh', 'The test provider needs none.');
    new groundwork.DatastoreAspect(stack, { inventory: groundwork.Inventory.fromFile(inventory) });
    const content = groundwork.SnippetContent.cloudConfig({ packages: ['nginx'], on: '0644' });
    const vm = new PlainResource(stack, 'vm', 'terraform_data', () => ({}));
    new groundwork.SnippetFile(stack, 'snippet', { ...where, content }).replaceOnChange(vm);
    new groundwork.SyncedDirectory(stack, 'site', {
      source: 'site',
      destination,
      target: groundwork.Target.ssh({ host: sshd.host, hostId: 'vm', configFile: 'ssh_config' }),
      permissions: [{ pattern: 'conf/', mode: '0600' }],
      generatedFiles: [{ path: '.env', content: `NODE=${vm.getStringAttribute('id')}` }],
      showDiff: ['*.conf'],
      onPathChange: [{ paths: ['conf/'], command: 'touch ../reloaded' }],
      detectDrift: true,
      deleteOnDestroy: true,
    });
  };
  return {
    site,
    define,
    server,
    sshd,
    destination,
    claims: path.join(sshd.home, '.local/state/cdktf-groundwork/claims'),
  };
}

/** The manifest, and the block sums that lie beside it from 0.2.0 on. */
function claimFilesIn(folder: string): Record<string, Buffer> {
  const names = fs.readdirSync(folder).filter((name) => ['manifest', 'blocks'].includes(name));
  return Object.fromEntries(names.map((name) => [name, fs.readFileSync(path.join(folder, name))]));
}

if (process.env.RECORD_RELEASE) {
  test('records this release', async () => {
    const folder = path.join(FIXTURES, process.env.RECORD_RELEASE);
    const inventory = path.join(root, 'examples/proxmox-vm/datastores.json');
    const { site, define, destination, claims } = await openApp('terraform', inventory);
    await site.deploy(define);
    const mirrors = [providerMirror, await testProviderMirror()];
    const locked = (stack) => (
      define(stack),
      new groundwork.PlatformsAspect(stack, { platforms: ['linux_amd64'], mirrors })
    );
    expect(() => site.synth(locked)).toThrow('groundwork lock');
    succeeded(await site.project.cli('lock'));
    writeFiles(folder, {
      'state.json': site.project.stateText().replaceAll(destination, '/DESTINATION'),
      ...claimFilesIn(path.join(claims, fs.readdirSync(claims)[0])),
      'groundwork.lock.json': fs.readFileSync(site.project.path('groundwork.lock.json')),
      'datastores.json': fs.readFileSync(inventory),
    });
    fs.cpSync(path.join(site.cluster.folder, 'nodes'), path.join(folder, 'nodes'), { recursive: true });
  });
}

describe.each(fs.readdirSync(FIXTURES))('release %s', (release) => {
  const fixture = (name: string) => path.join(FIXTURES, release, name);
  const stored = (name: string) => fs.readFileSync(fixture(name), 'utf8');

  test.each(engines)(
    '%s plans no change against its state, and its manifest still counts',
    async (engine) => {
      const { site, define, server, sshd, destination, claims } = await openApp(
        engine,
        fixture('datastores.json'),
      );
      const state = stored('state.json').replaceAll('/DESTINATION', destination);
      const idOf = (prefix) =>
        JSON.parse(state).resources.find(({ name }) => name.startsWith(prefix)).instances[0].attributes.id;
      site.project.write({ 'terraform.main.tfstate': state });
      fs.cpSync(fixture('nodes'), path.join(site.cluster.folder, 'nodes'), { recursive: true });
      writeFiles(destination, { ...SOURCE, '.env': `NODE=${idOf('vm')}` });
      for (const name of ['.env', 'conf/app.conf']) fs.chmodSync(path.join(destination, name), 0o600);
      const claim = `${idOf('site_owner').replaceAll('-', '')}-${hash('sha256', destination).slice(0, 16)}`;
      writeFiles(path.join(claims, claim), claimFilesIn(fixture('.')));
      for (const folder of [sshd.home, destination]) {
        for (const name of ['', ...(fs.readdirSync(folder, { recursive: true }) as string[])]) {
          fs.chownSync(path.join(folder, name), sshd.uid, sshd.gid);
        }
      }

      site.synth(define);
      // An upgrade may add bookkeeping, and nothing else.
      const planned = (await site.project.plan()).output.match(/# (?!data\.)\S+ (will|must) be .*/g) ?? [];
      const isBookkeeping =
        /^# terraform_data\.\S*(_baseline_\w+|_guard_\w+|-record|wait-for-deletion_\w+) will be created$/;
      expect(planned.filter((line) => !isBookkeeping.test(line))).toEqual([]);

      // The manifest knows which files are ours, which parts of them the host has, and which hooks have run.
      fs.rmSync(site.project.path('site/old'), { recursive: true });
      fs.appendFileSync(site.project.path('site/large'), 'more');
      site.synth(define);
      const { output } = await site.project.apply();
      expect(output).toMatch(/0 added, 1 changed, 1 removed, [\d.]+ (B|KiB) sent/);
      expect(output).not.toContain('Saved');
      expect(Object.keys(readTree(destination)).sort()).toEqual([
        '.env',
        'conf',
        'conf/app.conf',
        'index.html',
        'large',
      ]);
      expect(fs.existsSync(path.join(destination, '../reloaded'))).toBe(false);
      expect(server.requests).toEqual([]);
    },
  );

  test('its lock record opens whole', () => {
    const { providers, modules } = JSON.parse(stored('groundwork.lock.json'));
    expect(Object.keys(providers)).toHaveLength(2);
    expect(JSON.parse(formatRecord(readRecord(fixture('groundwork.lock.json'))))).toMatchObject({
      providers,
      modules,
    });
  });
});
