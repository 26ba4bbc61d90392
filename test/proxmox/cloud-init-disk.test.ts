import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformIterator, Testing } from 'cdktf';
import { DatastoreAspect, Inventory, SnippetContent } from 'cdktf-groundwork';
import { withInstanceId } from '../../src/proxmox/disk/instance-id';
import { writeDisk } from '../../src/proxmox/disk/write-disk';
import { noise } from '../download/support/server';
import { temporaryFolder, writeFiles } from '../support/files';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { findingsOf, newStack, Provider, Resource, ruleIds, vm } from './support/bindings';
import { INSTALLED } from './support/cluster';
import { disk, diskScenarios } from './support/disk-scenarios';
import { readDisk } from './support/nocloud';
import { readYaml } from './support/pyyaml';
import { testProviderMirror, withTestProvider } from './support/site';

beforeAll(testProviderMirror, BUILD_TIMEOUT);

test.each([0, 2048, 2049, 1024 * 1024])('a file of %i bytes is read back whole', async (size) => {
  const files = {
    'user-data': noise(size),
    'meta-data': Buffer.from('instance-id: a\n'),
    'vendor-data': noise(5000, 'vendor'),
  };
  const folder = temporaryFolder();
  const encoded = Object.entries(files).map(([name, bytes]) => [name, bytes.toString('base64')]);
  await writeDisk(Object.fromEntries(encoded), path.join(folder, 'one.iso'));
  const found = await readDisk(path.join(folder, 'one.iso'));
  expect(Object.keys(found.files).sort()).toEqual(Object.keys(files).sort());
  for (const [name, bytes] of Object.entries(files)) expect(found.files[name].equals(bytes)).toBe(true);
  expect(fs.statSync(path.join(folder, 'one.iso')).mode & 0o777).toBe(0o600);
});

test('meta data in any form gets an instance id, and keeps its own', async () => {
  const cases = {
    '': {},
    '# nothing\n---\n': {},
    '{}': {},
    '{"local-hostname": "web"}': { 'local-hostname': 'web' },
    '# a comment\r\n---\r\n  a: "0644"\r\n  b: [1]\r\n': { a: '0644', b: [1] },
    '\ufeffa: b\n': { a: 'b' },
    '&x a: b\n': { a: 'b' },
    'a: b\ninstance-id: theirs\n': { a: 'b', 'instance-id': 'theirs' },
  };
  const completed = Object.keys(cases).map((text) => withInstanceId(text, '1.iso'));
  expect(await readYaml(...completed)).toEqual(
    Object.values(cases).map((rest) => ({ 'instance-id': '1.iso', ...rest })),
  );
});

test('each kind of data has the checks of its role, and a finding names it', () => {
  const findings = findingsOf((stack) =>
    disk(stack, {
      userData: SnippetContent.fromText('packages: [git]\n'),
      networkData: SnippetContent.fromText('version: 2\n  a: [\n'),
    }),
  );
  expect(findings.map(({ constructPath }) => constructPath)).toEqual([
    'main/seed/user-data',
    'main/seed/network-data',
  ]);
  expect(ruleIds(findings)).toEqual([
    expect.stringMatching(/header/),
    expect.stringMatching(/^snippet-yaml-syntax/),
  ]);
});

test('DatastoreAspect passes it on a new installation without SSH, and stops it on LVM', () => {
  const folder = temporaryFolder();
  writeFiles(folder, { 'datastores.json': JSON.stringify(INSTALLED) });
  const check = (datastoreId: string) =>
    findingsOf((stack, app) => {
      new Provider(stack);
      new DatastoreAspect(app, { inventory: Inventory.fromFile(path.join(folder, 'datastores.json')) });
      disk(stack, { datastoreId }).attachTo(vm(stack));
    });
  expect(check('local')).toEqual([]);
  expect(ruleIds(check('local-lvm'))).toContain('datastore-content-missing');
});

describe('attachTo', () => {
  const driveOf = (attributes: object, driveInterface?: string) => {
    const stack = newStack();
    disk(stack).attachTo(vm(stack, attributes), driveInterface);
    return JSON.parse(Testing.synth(stack)).resource.proxmox_virtual_environment_vm.vm.cdrom[0];
  };

  test.each([
    [{}, undefined, 'ide2'],
    [{ machine: 'q35' }, undefined, 'scsi13'],
    [{ cpu: { architecture: 'aarch64' } }, undefined, 'scsi13'],
    [{ cdrom: { interface: 'ide0' } }, undefined, 'ide0'],
    [{ machine: 'q35' }, 'sata1', 'sata1'],
  ])('with %j and %s the drive is %s', (attributes, given, expected) =>
    expect(driveOf(attributes, given).interface).toBe(expected),
  );

  test.each([
    [{ initialization: {} }, undefined, 'has an initialization block'],
    [{ cdrom: { file_id: 'local:iso/a.iso' } }, undefined, 'already uses its CD-ROM drive'],
    [{ disk: [{ interface: 'ide2' }] }, undefined, 'has a disk at ide2'],
    [{}, 'virtio0', 'not "virtio0"'],
  ])('%j with %s is refused', (attributes, given, message) =>
    expect(() => driveOf(attributes, given)).toThrow(RegExp(`main/seed: .*${message}`)),
  );

  test('it needs a VM, with forEach if the disk has it', () => {
    const stack = newStack();
    const seed = disk(stack, { forEach: TerraformIterator.fromList(['a']) });
    expect(() => seed.attachTo(new Resource(stack, 'ct', 'virtual_environment_container', {}))).toThrow(
      'needs a proxmox_virtual_environment_vm',
    );
    expect(() => seed.attachTo(vm(stack))).toThrow('main/vm needs a forEach with the same keys');
  });
});

test.each([
  [{ userData: undefined }, 'Give at least one of userData'],
  [{ vendorData: '#cloud-config' }, 'vendorData must be a SnippetContent'],
  [{ nodeName: undefined }, 'Give nodeName as text'],
  [{ fileName: 'seed.yaml' }, 'must end in .iso'],
  [{ metaData: SnippetContent.multipart([SnippetContent.fromText('a: b')]) }, 'can be multipart'],
  [{ forEach: ['a'] }, 'forEach takes an iterator'],
])('wrong input %# names the construct and the cure', (props, message) =>
  expect(() => disk(newStack(), props)).toThrow(RegExp(`^main/seed.*${message}`)),
);

test('with hashInName an edit changes the name and keeps the instance id', async () => {
  const site = await withTestProvider();
  const found = [];
  for (const hostname of ['one', 'two']) {
    await site.deploy((stack) => {
      const seed = disk(stack, { hashInName: true, userData: SnippetContent.cloudConfig({ hostname }) });
      seed.attachTo(vm(stack, {}, { lifecycle: { createBeforeDestroy: true } }));
    });
    const names = site.cluster.list('local:iso');
    expect(names).toHaveLength(1);
    found.push({ name: names[0], ...(await readDisk(site.cluster.pathOf(`local:iso/${names[0]}`))) });
  }
  expect(found[1].userData).toContain('two');
  expect(found[1].name).not.toBe(found[0].name);
  expect(found[1].instanceId).toBe(found[0].instanceId);
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});

describe('Terraform', () => diskScenarios(withTestProvider, {}));
describe('OpenTofu, from HCL', () => diskScenarios(withTestProvider, { engine: 'tofu', hcl: true }));
