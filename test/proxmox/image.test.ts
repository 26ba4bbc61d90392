import * as fs from 'node:fs';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { TerraformIterator, TerraformVariable, Testing } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { file, serve, sha256, status } from '../download/support/server';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { succeeded } from '../support/run';
import { findingsOf, newStack, Resource, ruleIds, vm } from './support/bindings';
import {
  attachScenarios,
  failedDownloadScenarios,
  image,
  imageScenarios,
  isFromRunner,
} from './support/image-scenarios';
import { testProviderMirror, withTestProvider } from './support/site';

const at = (name: string) => `https://images.example.com/${name}`;

beforeAll(testProviderMirror, BUILD_TIMEOUT);

test.each([
  ['noble-server-cloudimg-amd64.img', 'import', '.qcow2', undefined, 'import_from'],
  ['debian-13-genericcloud-amd64.qcow2?mirror=2', 'import', '.qcow2', undefined, 'import_from'],
  ['debian.RAW', 'import', '.raw', undefined, 'import_from'],
  ['appliance.vmdk', 'import', '.vmdk', undefined, 'import_from'],
  ['armbian.img', 'iso', '.img', undefined, 'file_id'],
  ['FreeBSD-14.3.qcow2.xz', 'iso', '.img', 'zst', 'file_id'],
  ['nocloud-amd64.raw.zst', 'iso', '.img', 'zst', 'file_id'],
  ['flatcar_production_qemu_image.img.bz2', 'iso', '.img', 'bz2', 'file_id'],
  ['disk.raw.lzo', 'iso', '.img', 'lzo', 'file_id'],
  ['disk.raw.zstd', 'iso', '.img', 'zst', 'file_id'],
  ['netinst.iso', 'iso', '.iso', undefined, 'cdrom.file_id'],
  ['pfSense.iso.gz', 'iso', '.iso', 'gz', 'cdrom.file_id'],
  ['debian-13-standard_13.1-2_amd64.tar.zst', 'vztmpl', '.tar.zst', undefined, 'template_file_id'],
  ['rootfs.tgz', 'vztmpl', '.tar.gz', undefined, 'template_file_id'],
])('%s is stored as %s content ending in %s', (name, content, ending, decompression, attribute) => {
  const stack = newStack();
  const placed = image(stack, { url: at(name) });
  const [resource]: any = Object.values(JSON.parse(Testing.synth(stack)).resource.proxmox_download_file);
  expect([resource.content_type, resource.decompression_algorithm]).toEqual([content, decompression]);
  expect(resource.file_name.replace(/.*-[\da-f]{6}/, '')).toBe(ending);
  expect(placed.attribute).toBe(attribute);
  expect(placed.diskImportFrom).toBe(attribute === 'import_from' ? placed.fileId : undefined);
  expect(placed.diskFileId).toBe(attribute === 'file_id' ? placed.fileId : undefined);
});

test('the format can come from remoteFileName or from the known end of a URL', () => {
  const stack = newStack();
  const { stringValue: version } = new TerraformVariable(stack, 'release', {});
  expect(image(stack, { id: 'a', url: at('get?id=7'), remoteFileName: 'a.iso' }).contentType).toBe('iso');
  expect(image(stack, { id: 'b', url: at(`${version}/debian-${version}.qcow2`) }).fileName).toMatch(
    /^main-b-\w+\.qcow2$/,
  );
  expect(image(stack, { id: 'c', url: at('debian.qcow2'), useImport: false }).attribute).toBe('file_id');
  expect(() => image(stack, { id: 'd', url: version })).toThrow('Set remoteFileName');
});

test('names are frozen, and follow the checksum only with hashInName', () => {
  const name = (props) => image(newStack(), { url: at('debian.qcow2'), ...props }).fileName;
  const [one, two] = ['1', '2'].map((digit) => Checksum.sha256(digit.repeat(64)));
  expect([name({ checksum: one }), name({ checksum: two })]).toEqual([
    'main-image-34fa7b.qcow2',
    'main-image-34fa7b.qcow2',
  ]);
  expect(name({ checksum: one, hashInName: true })).not.toBe(name({ checksum: two, hashInName: true }));
  expect(name({ id: 'other' })).not.toBe(name({}));
});

test('the addresses and the trigger are frozen', () => {
  const stack = newStack();
  image(stack, { url: at('debian.qcow2') });
  const { resource } = JSON.parse(Testing.synth(stack));
  expect([
    Object.keys(resource.proxmox_download_file),
    resource.terraform_data.image_trigger_7F1877EE.triggers_replace,
  ]).toEqual([['image_file_0067336A'], { has_credentials: false, url: '${local.image_identity_6FEAECDE}' }]);
});

test.each([
  [{}, 'Give either url and checksum'],
  [{ url: at('a.iso'), checksum: undefined }, 'Give either url and checksum'],
  [{ url: 'ftp://images.example.com/a.iso' }, 'not a valid http'],
  [{ url: at('a.zip') }, 'Cannot tell what kind of image "a.zip" is'],
  [{ url: at('debian-13-genericcloud-amd64.tar.xz') }, 'an archive that holds a disk image'],
  [{ url: at('noble-server-cloudimg-amd64.tar.gz') }, 'an archive that holds a disk image'],
  [{ url: at('gcp-amd64.raw.tar.gz') }, 'an archive that holds a disk image'],
  [{ image: 'disk.qcow2' }, 'image must be a DownloadedImage'],
  [{ url: at('a.qcow2'), fileName: 'a.img' }, 'must end in .qcow2'],
  [{ url: at('a.qcow2'), fileName: 'a.raw' }, 'must end in .qcow2'],
])('%j is refused', (props, message) => expect(() => image(newStack(), props)).toThrow(message));

test('an upload that is still packed is refused', () => {
  const stack = newStack();
  const packed = new DownloadedImage(stack, 'packed', {
    url: at('a.raw.xz'),
    checksum: Checksum.none(),
    keepCompressed: true,
  });
  expect(() => image(stack, { image: packed })).toThrow('Remove keepCompressed');
});

test('a URL that is presigned for GET is an error that does not show it', () => {
  const findings = findingsOf((stack) => image(stack, { url: at('a.raw?X-Amz-Signature=private') }));
  expect(ruleIds(findings)).toEqual(['image-url-signed-for-get']);
  expect(JSON.stringify(findings)).not.toContain('private');
});

describe('an id that does not reach its disk', () => {
  const check = (name: string, define: (stack, placed) => unknown) =>
    ruleIds(findingsOf((stack) => define(stack, image(stack, { url: at(name) }))));
  /** Like generated bindings, it drops the keys that it does not know. */
  const guest = (stack, { importFromAttribute, fileId }: any, id = 'vm') =>
    vm(stack, { disk: [{ interface: 'scsi0', import_from: importFromAttribute, file_id: fileId }] }, { id });

  test.each<[string, string, (placed) => object]>([
    [
      'a key that the bindings drop',
      'a.qcow2',
      (i) => ({ importFrom: i.diskImportFrom, fileId: i.diskFileId }),
    ],
    ['the same with fileId', 'a.qcow2', (i) => ({ importFrom: i.fileId })],
    ['diskImportFrom of a packed image', 'a.qcow2.xz', (i) => ({ importFromAttribute: i.diskImportFrom })],
    ['diskFileId of an imported image', 'a.qcow2', (i) => ({ fileId: i.diskFileId })],
    ['a template', 'a.tar.xz', (i) => ({ importFromAttribute: i.diskImportFrom, fileId: i.diskFileId })],
  ])('is an error: %s', (_, name, disk) =>
    expect(check(name, (stack, placed) => guest(stack, disk(placed)))).toEqual(['image-blank-disk']),
  );

  test('is an error although another VM has the image', () => {
    const rules = check('a.qcow2', (stack, placed) => {
      placed.attachTo(guest(stack, {}, 'right'), 'scsi0');
      guest(stack, { importFrom: placed.diskImportFrom });
    });
    expect(rules).toEqual(['image-blank-disk']);
  });

  test('is not suspected of an installer, a data disk or a VM that boots from the network', () => {
    const blank = { interface: 'scsi1' };
    expect(check('a.iso', (stack, i) => vm(stack, { disk: [blank], cdrom: { file_id: i.fileId } }))).toEqual(
      [],
    );
    const rules = check('a.qcow2', (stack, i) => {
      vm(stack, {
        disk: [{ interface: 'scsi0', import_from: i.diskImportFrom, file_id: i.diskFileId }, blank],
      });
      guest(stack, {}, 'network');
    });
    expect(rules).toEqual([]);
  });
});

describe('attachTo', () => {
  test.each([
    ['a.iso', {}, 'scsi0', 'It is an ISO'],
    ['rootfs.tar.xz', {}, 'scsi0', 'It is an archive'],
    ['a.raw', {}, undefined, "needs the disk's interface"],
    ['a.raw', { disk: [{ interface: 'virtio0' }] }, 'scsi0', 'has no disk scsi0, only virtio0'],
    [
      'a.raw',
      { disk: [{ interface: 'scsi0', file_id: 'local:iso/b.img' }] },
      'scsi0',
      'already has an image',
    ],
    ['a.raw', { disk: TerraformIterator.fromList(['a']).dynamic({}) }, 'scsi0', 'Terraform computes'],
  ])('refuses %s with %j', (name, attributes, diskInterface, message) => {
    const stack = newStack();
    const attach = () => {
      image(stack, { url: at(name) }).attachTo(vm(stack, attributes), diskInterface);
      Testing.synth(stack);
    };
    expect(attach).toThrow(RegExp(`main/image: .*${message}`));
  });

  test('a container outlives a template of another name and format', async () => {
    const site = await withTestProvider();
    const { origin } = await serve({ '/one.tar.gz': gzipSync('one'), '/two.tgz': gzipSync('two') });
    for (const id of ['one.tar.gz', 'two.tgz']) {
      await site.deploy((stack) => {
        const container = new Resource(stack, 'ct', 'virtual_environment_container', { node_name: 'pve' });
        image(stack, { id, url: `${origin}/${id}` }).attachTo(container);
      });
    }
    expect(site.cluster.events.filter((event) => event.includes('container'))).toEqual(['create container']);
  });
});

imageScenarios(withTestProvider, {});
describe('Terraform', () => failedDownloadScenarios(withTestProvider, {}));
describe('OpenTofu, from HCL', () =>
  failedDownloadScenarios(withTestProvider, { engine: 'tofu', hcl: true }));

test('a first download is refused if it is packed, is no image or cannot be asked with HEAD', async () => {
  const site = await withTestProvider();
  const { origin } = await serve({
    '/packed': gzipSync('a disk'),
    '/page.qcow2': '<!DOCTYPE html><title>Log in</title>',
    '/signed.raw': (request, response) =>
      (request.method === 'HEAD' ? status(403) : file('a disk'))(request, response),
  });
  site.project.env.TF_VAR_query = 'X-Amz-Signature=private';
  site.synth((stack) => {
    const query = new TerraformVariable(stack, 'query', { sensitive: true }).stringValue;
    const checksum = Checksum.sha256(sha256(gzipSync('a disk')));
    image(stack, { id: 'packed', url: `${origin}/packed`, remoteFileName: 'disk.raw', checksum });
    image(stack, { id: 'page', url: `${origin}/page.qcow2` });
    image(stack, { id: 'signed', url: `${origin}/signed.raw?${query}` });
    image(stack, { id: 'gone', url: `${origin}/gone.raw?token=private` });
  });
  const output = await site.failure('apply');
  expect(output).toContain('Set remoteFileName to "disk.raw.gz"');
  expect(output).toContain('is a web page');
  expect(output).toMatch(/signed.raw: the server answered with status 403. It serves GET/);
  expect(output).toMatch(/gone.raw: the server answered with status 404/);
  expect(output).not.toContain('private');
  expect(site.cluster.list('local:import')).toEqual([]);
});

test('checkDownload: false leaves the download to the node, and needs no Node', async () => {
  const site = await withTestProvider();
  const { origin, requests } = await serve({ '/one.raw': 'one' });
  await site.deploy((stack) => image(stack, { url: `${origin}/one.raw`, checkDownload: false }));
  expect(requests.filter(isFromRunner)).toEqual([]);
  expect(fs.existsSync(path.join(site.project.stackFolder, 'groundwork/runner.cjs'))).toBe(false);
});

test('a locked image stays until the lock moves, and keepDeployed moves to it without a download', async () => {
  const site = await withTestProvider();
  const { origin, routes } = await serve({ '/latest.raw': 'one' });
  const define = (checksum: Checksum) => (stack) =>
    image(stack, { url: `${origin}/latest.raw`, checksum }).fileName;
  const fileName = await site.deploy(define(Checksum.none()));
  const locked = define(Checksum.locked().keepDeployed(sha256('one')));
  expect(() => site.synth(locked)).toThrow('groundwork lock');
  succeeded(await site.project.cli('lock'));
  routes['/latest.raw'] = 'two';
  site.synth(locked);
  expect((await site.project.plan()).stdout).toMatch(/kept-digest[^]*1 to add, 0 to change, 0 to destroy/);

  succeeded(await site.project.cli('lock', '--upgrade'));
  await site.deploy(define(Checksum.locked()));
  expect(site.cluster.read(`local:import/${fileName}`).toString()).toBe('two');
});

describe('Terraform', () => attachScenarios(withTestProvider, {}));
describe('OpenTofu, from HCL', () => attachScenarios(withTestProvider, { engine: 'tofu', hcl: true }));

test('a VM outlives a new version of an uploaded image', async () => {
  const site = await withTestProvider();
  const { origin } = await serve({ '/one.img': 'one', '/two.img': 'two' });
  for (const version of ['one', 'two']) {
    const { fileName } = await site.deploy((stack) => {
      const source = { url: `${origin}/${version}.img`, checksum: Checksum.sha256(sha256(version)) };
      const placed = image(stack, { image: new DownloadedImage(stack, 'download', source) });
      vm(stack, { disk: [{ interface: 'scsi0', file_id: placed.diskFileId }] });
      return placed;
    });
    expect(site.cluster.read(`local:iso/${fileName}`).toString()).toBe(version);
  }
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});

test('a VM takes the image from HCL, outlives a new version, and the plan hides a signed URL', async () => {
  const site = await withTestProvider({ engine: 'tofu', hcl: true });
  const { origin, routes } = await serve({});
  for (const content of ['one', 'two']) {
    routes[`/${content}.qcow2`] = routes[`/${content}.img`] = content;
    site.synth((stack) => {
      const disk = ['qcow2', 'img'].map((id, index) => {
        const placed = image(stack, {
          id,
          url: `${origin}/${content}.${id}?token=private`,
          checksum: Checksum.sha256(sha256(content)),
        });
        return { interface: `scsi${index}`, import_from: placed.diskImportFrom, file_id: placed.diskFileId };
      });
      vm(stack, { disk });
    });
    const { output } = await site.project.apply();
    expect(site.cluster.read(`local:iso/${site.cluster.list('local:iso')[0]}`).toString()).toBe(content);
    expect(output).not.toContain('private');
  }
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});
