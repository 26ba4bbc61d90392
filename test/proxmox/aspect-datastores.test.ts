import {
  Aspects,
  Fn,
  listMapper,
  TerraformIterator,
  TerraformLocal,
  TerraformStack,
  TerraformVariable,
} from 'cdktf';
import { DatastoreAspect, Inventory, Suppressions } from 'cdktf-groundwork';
import { Project } from '../support/project';
import { check, file, inventory, SSH } from './support/aspect';
import { findingsOf, Provider, Resource, ruleIds, vm } from './support/bindings';
import { snippet } from './support/snippet-scenarios';

const onDisk = (datastore_id: unknown, rest = {}) => ({ disk: [{ datastore_id }], ...rest });

test.each([false, true])('the original failure stops the synth with the fix (HCL: %s)', (hcl) => {
  const project = new Project({ hcl });
  project.write({ 'storage.cfg': 'dir: local\n\tpath /var/lib/vz\n\tcontent iso,vztmpl,backup\n' });
  const synth = () =>
    project.synth((stack, app) => {
      new DatastoreAspect(app, { inventory: Inventory.fromFile('storage.cfg') });
      new Provider(stack, SSH);
      file(stack, { datastore_id: 'local', content_type: 'snippets' });
    });
  expect(synth).toThrow(
    /main\/file: error: .* does not take snippets[^]*pvesm set local --content iso,vztmpl,backup,snippets/,
  );
});

describe('every attribute that names storage is checked', () => {
  const nest = (path: string, value: string) =>
    path.split('.').reduceRight((inner: any, key) => ({ [key]: inner }), value);
  const slots = ['user', 'vendor', 'network', 'meta'].map((slot) => `initialization.${slot}_data_file_id`);
  const table: Array<[string, string, string[]]> = [
    [
      'virtual_environment_vm',
      'images',
      ['disk', 'efi_disk', 'tpm_state', 'initialization', 'clone'].map((b) => `${b}.datastore_id`),
    ],
    ['virtual_environment_vm', 'snippets/a', [...slots, 'hook_script_file_id']],
    ['virtual_environment_vm', 'iso/a.img', ['disk.file_id', 'cdrom.file_id']],
    ['virtual_environment_vm', 'import/a.raw', ['disk.file_id', 'disk.import_from']],
    [
      'virtual_environment_container',
      'rootdir',
      ['disk.datastore_id', 'clone.datastore_id', 'mount_point.volume'],
    ],
    ['virtual_environment_container', 'vztmpl/a.tar.zst', ['operating_system.template_file_id']],
    ['virtual_environment_container', 'snippets/a', ['hook_script_file_id']],
    ['cloned_vm', 'images', ['clone.target_datastore', 'disk.scsi0.datastore_id']],
    ['virtual_environment_cloned_vm', 'import/a.raw', ['disk.scsi0.import_from']],
    ['vm', 'iso/a.iso', ['cdrom.ide2.file_id']],
    ['oci_image', 'vztmpl', ['datastore_id']],
    ['backup_job', 'backup', ['storage']],
    ['backup_job', 'images', ['fleecing.storage']],
    [
      'vm_qemu',
      'images',
      ['disk', 'disks.scsi.scsi0.disk', 'disks.ide.ide1.cloudinit', 'efidisk', 'tpm_state'].map(
        (b) => `${b}.storage`,
      ),
    ],
    ['vm_qemu', 'iso/a.iso', ['disk.iso', 'disks.ide.ide2.cdrom.iso']],
    ['lxc', 'rootdir', ['rootfs.storage', 'mountpoint.storage', 'clone_storage']],
    ['lxc', 'vztmpl/a.tar.gz', ['ostemplate']],
    ['lxc', 'snippets/a', ['hookscript']],
    ['lxc_disk', 'rootdir', ['storage']],
    [
      'lxc_guest',
      'rootdir',
      ['root_mount', 'mount', 'mounts.mp0.data', 'clone'].map((block) => `${block}.storage`),
    ],
    ['lxc_guest', 'vztmpl', ['template.storage']],
  ];
  const bare = Inventory.of([{ datastoreId: 'bare', content: [] }]);

  test.each(table.flatMap(([type, needs, paths]) => paths.map((path) => [type, path, needs])))(
    '%s %s',
    (type, path, needs) => {
      const value = needs.includes('/') ? `bare:${needs}` : 'bare';
      const findings = check((stack) => new Resource(stack, 'it', type, nest(path, value)), {
        inventory: bare,
      });
      expect(findings.filter(({ subject }) => subject === 'bare').map(({ message }) => message)).toEqual([
        `${path} names the datastore "bare", which does not take ${needs.split('/')[0]}. It takes nothing.`,
      ]);
    },
  );

  test.each([
    ['vm_qemu', { cicustom: 'user=files:snippets/a,vendor=local:snippets/b' }, 'datastore-content-missing'],
    ['vm_qemu', { target_nodes: ['pve2', 'pve3'], efidisk: { storage: 'fast' } }, 'datastore-not-on-node'],
    ['storage_iso', { pve_node: 'pve', storage: 'nas', filename: 'a.iso' }, 'datastore-content-missing'],
    ['cloud_init_disk', { pve_node: 'pve', storage: 'nas', name: 'a' }, 'datastore-content-missing'],
    ['cloned_vm', { disk: { scsi0: { file: 'old:vm-1-disk-0' } } }, 'datastore-disabled'],
    ['lxc', { mountpoint: [{ storage: '/srv' }, { storage: 'nas:10' }] }, 'datastore-content-missing'],
    ['pool_membership', { storage_id: 'absent' }, 'datastore-unknown'],
  ])('%s %j', (type, attributes, ruleId) => {
    expect(ruleIds(check((stack) => new Resource(stack, 'it', type, attributes)))).toEqual([ruleId]);
  });
});

test('omitted attributes have their defaults', () => {
  const findings = check((stack) => {
    vm(stack, { disk: [{ datastore_id: 'nas' }, { size: 8 }], efi_disk: {}, initialization: {} });
    new Resource(stack, 'container', 'virtual_environment_container', { node_name: 'pve' });
  });
  expect(findings.map(({ message }) => message.replace(/, which.*/, '')).sort()).toEqual([
    'disk.datastore_id is not set, so the provider uses the datastore "local"',
    ...['disk[1]', 'efi_disk', 'initialization'].map(
      (at) => `${at}.datastore_id is not set, so the provider uses the datastore "local-lvm"`,
    ),
  ]);
});

test('what is right, or no storage, passes', () => {
  const findings = check((stack) => {
    const disk = [
      { datastore_id: '', path_in_datastore: '/dev/sda' },
      { datastore_id: 'fast', import_from: 'nas:100/vm-100-disk-0.qcow2' },
    ];
    vm(stack, { node_name: 'pve2', disk, cdrom: { file_id: 'none' }, clone: { vm_id: 1 } });
    vm(stack, onDisk('absent'), { id: 'off', count: 0 });
    new Resource(stack, 'clone', 'virtual_environment_container', {
      clone: { vm_id: 1 },
      mount_point: [{ volume: '/srv' }],
    });
    new Resource(stack, 'member', 'pool_membership', { storage_id: 'old' });
  });
  expect(findings).toEqual([]);
});

test.each([
  ['lokal-zfs', 'datastore-unknown', 'Did you mean "local-zfs"?', /would do: "local-zfs", "nas"\./],
  ['old', 'datastore-disabled', 'is disabled', /pvesm set old --disable 0/],
  ['fast', 'datastore-not-on-node', 'is on "pve2" but not on "pve"', /pvesm set fast --nodes pve2,pve$/],
  [
    'local',
    'datastore-content-missing',
    'does not take images',
    /pvesm set local --content iso,vztmpl,backup,images\n/,
  ],
])('a disk on %s is %s', (datastore, ruleId, message, remedy) => {
  expect(check((stack) => vm(stack, onDisk(datastore)))).toMatchObject([
    {
      ruleId,
      severity: 'error',
      constructPath: 'main/vm',
      message: expect.stringContaining(message),
      remedy: expect.stringMatching(remedy),
    },
  ]);
});

test('pvesm is offered only where the storage type can hold the content', () => {
  const [found] = check((stack) => snippet(stack, {}, { datastoreId: 'local-zfs' }));
  expect(found.message).toContain('Storage of type zfspool cannot hold snippets');
  expect(found.remedy).toMatch(
    /^Set datastore_id to a datastore that would do: "files", "nas".\n.*CloudInitDisk.*$/,
  );
});

test('overrides, locals, references and dynamic blocks are followed', () => {
  const findings = check((stack, app) => {
    vm(stack, onDisk('nas'), { id: 'own-override' }).addOverride('disk.0.datastore_id', 'a1');
    vm(stack, {}, { id: 'stack-override' });
    stack.addOverride('resource.proxmox_virtual_environment_vm.stack-override.efi_disk.datastore_id', 'a2');
    const local = new TerraformLocal(stack, 'stores', { disks: 'a3' });
    const first = vm(stack, onDisk(Fn.lookupNested(local.expression, ['disks'])), { id: 'local' });
    Suppressions.of(first).add('datastore-unknown', 'To tell it from the next.');
    vm(new TerraformStack(app, 'other'), onDisk(first.getStringAttribute('disk[0].datastore_id')));
    const disks = TerraformIterator.fromList(['a']).dynamic({ datastore_id: 'a4' });
    vm(stack, { disk: listMapper((block) => block, true)(disks) }, { id: 'dynamic' });
  });
  const errors = findings.filter(({ severity }) => severity === 'error');
  expect(errors.map(({ constructPath, subject }) => `${constructPath} ${subject}`).sort()).toEqual([
    'main/dynamic a4',
    'main/local a3',
    'main/own-override a1',
    'main/stack-override a2',
    'other/vm a3',
  ]);
});

test('datastores that the app creates count, in any stack', () => {
  const findings = check((stack, app) => {
    const created = new Resource(stack, 'store', 'storage_nfs', { id: 'new', content: ['snippets'] });
    new Resource(stack, 'adopted', 'virtual_environment_storage_directory', {
      id: 'local',
      content: ['images'],
    });
    file(stack, { datastore_id: created.id });
    vm(stack, onDisk('local'));
    vm(new TerraformStack(app, 'other'), onDisk('new'));
  });
  expect(findings).toMatchObject([
    { constructPath: 'other/vm', remedy: expect.stringContaining('Add "images" to "content" of main/store') },
  ]);
});

test('a value that is unknown at synth is never an error, and is noted once', () => {
  const findings = check((stack) => {
    const { stringValue: unknown, listValue } = new TerraformVariable(stack, 'unknown', {
      default: 'absent',
    });
    for (const id of ['a', 'b']) vm(stack, onDisk(unknown, { hook_script_file_id: unknown }), { id });
    vm(stack, onDisk('fast', { node_name: unknown, efi_disk: unknown }), { id: 'node' });
    vm(
      stack,
      { cdrom: { file_id: `${unknown}:iso/${unknown}` }, hook_script_file_id: `files:${unknown}` },
      { id: 'volume' },
    );
    for (const id of ['c', 'd']) file(stack, { content_type: 'iso' }, { id, name: unknown });
    new Resource(stack, 'store', 'storage_directory', { id: 'new', content: listValue, nodes: listValue });
    vm(stack, onDisk('new'), { id: 'content' });
    new Resource(stack, 'unnamed', 'storage_lvm', { id: Fn.lower(unknown) });
    vm(stack, onDisk('perhaps'), { id: 'perhaps' });
  });
  expect(ruleIds(findings).sort()).toEqual([
    'datastore-content-missing?',
    'datastore-not-checked?',
    'datastore-unknown?',
  ]);
  expect(findings.at(-1).message).toMatch(/^\$\{var.unknown\} is not known at synth.* 3 more/);
});

test('each provider alias has its own cluster, unless it shares the endpoint', () => {
  const inventoriesByAlias = { lab: Inventory.of([{ datastoreId: 'scratch' }]) };
  const findings = check(
    (stack) => {
      const endpoints = {
        lab: 'https://lab.example',
        root: 'https://pve.example/',
        far: 'https://far.example',
      };
      for (const [alias, endpoint] of Object.entries(endpoints)) {
        const provider = new Provider(stack, { alias, endpoint });
        for (const id of ['scratch', 'nas']) vm(stack, onDisk(id), { id: `${alias}-${id}`, provider });
      }
    },
    { inventory, inventoriesByAlias },
    { endpoint: 'https://pve.example' },
  );
  expect(findings.map(({ constructPath, ruleId }) => `${constructPath} ${ruleId}`)).toEqual([
    'main/far-nas datastore-no-inventory',
    'main/lab-nas datastore-unknown',
    'main/root-scratch datastore-unknown',
  ]);
});

test('a stack as the scope leaves other stacks alone, and adding the aspect again repeats nothing', () => {
  const findings = findingsOf((stack, app) => {
    Aspects.of(stack).add(new DatastoreAspect(stack, { inventory }));
    for (const each of [stack, new TerraformStack(app, 'other')]) vm(each, onDisk('absent'));
  });
  expect(findings.map(({ constructPath }) => constructPath)).toEqual(['main/vm']);
});
