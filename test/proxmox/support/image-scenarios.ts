import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Checksum, DownloadedImage, ProxmoxImage } from 'cdktf-groundwork';
import { noise, serve, sha256, sha512 } from '../../download/support/server';
import { ProjectOptions } from '../../support/project';
import { toolPath } from '../../support/tools';
import { vm } from './bindings';
import { INSTALLED } from './cluster';
import { OpenSite } from './site';

export function image(stack, { id = 'image', ...props }: any) {
  const checksum = props.url && Checksum.none();
  return new ProxmoxImage(stack, id, { nodeName: 'pve', datastoreId: 'local', checksum, ...props });
}

const DISK = 'a disk '.repeat(100);
const packed = (program: string) => execFileSync(program, ['-c'], { input: DISK, env: { PATH: toolPath } });

/** What must hold with the test provider and with the real one. */
export function imageScenarios(open: OpenSite, options: ProjectOptions) {
  test('the node accepts each kind of image, and the next plan is empty', async () => {
    const site = await open(options);
    const published = {
      '/noble-server-cloudimg-amd64.img': DISK,
      '/freebsd.qcow2.xz': packed('xz'),
      '/talos.raw.zst': packed('zstd'),
      '/openwrt.img.gz': packed('gzip'),
      '/installer 1+2.iso': DISK,
      '/debian-13-standard.tar.zst': DISK,
    };
    const { origin } = await serve(
      Object.fromEntries(Object.entries(published).map(([at, bytes]) => [encodeURI(at), bytes])),
    );
    const images = await site.deploy((stack) =>
      Object.entries(published).map(([at, bytes], index) =>
        image(stack, {
          id: `i${index}`,
          url: origin + encodeURI(at),
          checksum: Checksum.sha256(sha256(bytes)),
        }),
      ),
    );
    for (const { contentType, fileName } of images) {
      expect(site.cluster.read(`local:${contentType}/${fileName}`).toString()).toBe(DISK);
    }
    expect((await site.project.plan()).hasChanges).toBe(false);
  });

  test('a datastore without import stops the plan with the fix', async () => {
    const site = await open(options);
    site.cluster.storage = INSTALLED;
    site.synth((stack) => image(stack, { url: 'https://images.example.com/debian.qcow2' }));
    expect(await site.failure('plan')).toContain('pvesm set local --content backup,iso,vztmpl,import');
  });

  test("a publisher's sums verify each download, and neither a new release nor their removal starts one", async () => {
    const site = await open(options);
    const { origin, routes } = await serve({
      '/debian.qcow2': 'tampered',
      '/SUMS': `${sha512('one')}  debian.qcow2\n`,
    });
    const checksum = Checksum.fromUrl(`${origin}/SUMS`);
    site.synth((stack) =>
      image(stack, { url: `${origin}/debian.qcow2`, checksum, fileName: 'debian.qcow2' }),
    );
    expect(await site.failure('apply')).toContain('checksum mismatch');
    routes['/debian.qcow2'] = 'one';
    await site.project.apply();

    Object.assign(routes, { '/debian.qcow2': 'two', '/SUMS': `${sha512('two')}  debian.qcow2\n` });
    expect((await site.project.plan()).hasChanges).toBe(false);
    const [address] = (await site.project.run('state', 'list')).stdout.match(/^proxmox_download_file.*/m);
    await site.project.apply(`-replace=${address}`);
    expect(site.cluster.read('local:import/debian.qcow2').toString()).toBe('two');

    delete routes['/SUMS'];
    expect((await site.project.plan()).hasChanges).toBe(false);
    expect(await site.failure('apply', `-replace=${address}`)).toMatch(/cannot be looked up.*SUMS.*404/);
    expect(site.cluster.read('local:import/debian.qcow2').toString()).toBe('two');
    await site.project.destroy();
    expect(await site.failure('plan')).toContain('cannot be looked up');
  });

  test('a new token in the URL starts no download, and a new URL does', async () => {
    const site = await open(options);
    const { origin } = await serve({ '/one.raw': 'one', '/two.raw': 'two' });
    const synth = (name: string) => site.synth((stack) => image(stack, { url: `${origin}/${name}` }));
    const { fileName } = synth('one.raw?token=private1');
    await site.project.apply();
    synth('one.raw?token=private2');
    expect((await site.project.plan()).hasChanges).toBe(false);
    synth('two.raw');
    expect((await site.project.apply()).output).not.toContain('private');
    expect(site.cluster.read(`local:import/${fileName}`).toString()).toBe('two');
  });

  test('a DownloadedImage is unpacked and uploaded, and again only when it changes', async () => {
    const site = await open(options);
    const { origin, routes, requests } = await serve({});
    for (const content of ['one', 'two']) {
      const bytes = (routes['/disk.raw.gz'] = gzipSync(content));
      const { fileName } = await site.deploy((stack) => {
        const source = { url: `${origin}/disk.raw.gz`, checksum: Checksum.sha256(sha256(bytes)) };
        return image(stack, { image: new DownloadedImage(stack, 'download', source) });
      });
      expect(site.cluster.read(`local:import/${fileName}`).toString()).toBe(content);
      requests.length = 0;
      fs.rmSync(path.join(site.project.stackFolder, '.terraform/groundwork'), { recursive: true });
      expect((await site.project.plan()).hasChanges).toBe(false);
      expect(requests).toHaveLength(0);
    }
  });
}

export function attachScenarios(open: OpenSite, options: ProjectOptions) {
  test('attachTo fills the disk, and the VM outlives a mirror that has the image in another form', async () => {
    const site = await open(options);
    const { origin } = await serve({ '/disk.raw': DISK, '/disk.raw.gz': packed('gzip') });
    const deploy = (id: string, name: string) =>
      site.deploy((stack) => {
        const guest = vm(stack, { disk: [{ interface: 'sata0' }, { interface: 'scsi0' }] });
        const placed = image(stack, { id, url: `${origin}/${name}` });
        placed.attachTo(guest, 'scsi0');
        return placed.fileName;
      });
    const first = await deploy('image', 'disk.raw');
    const guest = JSON.parse(site.project.stateText()).resources.find(({ name }) => name === 'vm');
    expect(guest.instances[0].attributes.disk[1].import_from).toBe(`local:import/${first}`);

    const second = await deploy('renamed', 'disk.raw.gz');
    expect(site.cluster.list('local:iso')).toEqual([second]);
    expect(site.cluster.vmEvents).toEqual(['create vm 100']);
  });
}

export const isFromRunner = (request) => request.headers['user-agent'] === 'cdktf-groundwork';

export function failedDownloadScenarios(open: OpenSite, options: ProjectOptions) {
  test('a wrong URL or digest leaves the image alone, and only a replacement is downloaded here', async () => {
    const site = await open(options);
    const large = noise(200_000);
    const { origin, routes, requests } = await serve({ '/one.raw': large, '/two.raw': 'two' });
    const synth = (name: string, content: string | Buffer) =>
      site.synth((stack) =>
        image(stack, { url: `${origin}/${name}?token=private`, checksum: Checksum.sha256(sha256(content)) }),
      );
    const volume = `local:import/${synth('one.raw', large).fileName}`;
    await site.project.plan();
    expect(requests).toEqual([]);
    await site.project.apply();
    const asked = requests.filter(isFromRunner).map(({ method, headers }) => headers.range ?? method);
    expect(asked).toEqual(['bytes=0-65535', 'HEAD']);
    requests.length = 0;
    await site.project.apply();
    expect(requests).toEqual([]);

    synth('typo.raw', 'two');
    const typo = await site.failure('apply');
    synth('two.raw', 'other');
    const mismatch = await site.failure('apply');
    expect([typo, mismatch]).toEqual([
      expect.stringContaining('status 404'),
      expect.stringContaining('checksum does not match'),
    ]);
    expect(typo + mismatch).not.toContain('private');
    expect(site.cluster.read(volume).equals(large)).toBe(true);

    synth('two.raw', 'two');
    await site.project.apply();
    expect(site.cluster.read(volume).toString()).toBe('two');
    delete routes['/two.raw'];
    await site.project.destroy();
  });
}
