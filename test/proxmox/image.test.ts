import { TerraformVariable, Testing } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { serve, sha256 } from '../download/support/server';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { newStack, vm } from './support/bindings';
import { image, imageScenarios } from './support/image-scenarios';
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
  expect([Object.keys(resource.proxmox_download_file), resource.terraform_data]).toEqual([
    ['image_file_0067336A'],
    {
      image_trigger_7F1877EE: {
        triggers_replace: { has_credentials: false, url: '${local.image_identity_6FEAECDE}' },
      },
    },
  ]);
});

test.each([
  [{}, 'Give either url and checksum'],
  [{ url: at('a.iso'), checksum: undefined }, 'Give either url and checksum'],
  [{ url: 'ftp://images.example.com/a.iso' }, 'not a valid http'],
  [{ url: at('a.zip') }, 'Cannot tell what kind of image "a.zip" is'],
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

imageScenarios(withTestProvider, {});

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
    expect(output).toContain(content === 'one' ? '5 added' : '4 added, 0 changed, 4 destroyed');
    expect(output).not.toContain('private');
  }
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});
