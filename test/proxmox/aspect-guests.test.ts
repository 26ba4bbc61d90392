import * as path from 'node:path';
import {
  Fn,
  listMapper,
  TerraformAsset,
  TerraformCount,
  TerraformIterator,
  TerraformLocal,
  TerraformStack,
  TerraformVariable,
} from 'cdktf';
import { CloudInitDisk, DatastoreAspect, SnippetContent, SnippetRole } from 'cdktf-groundwork';
import { temporaryFolder, writeFiles } from '../support/files';
import { check, file, inventory } from './support/aspect';
import { findingsOf, newStack, Resource, ruleIds, vm } from './support/bindings';
import { merged } from './support/cloud-init';
import { snippet } from './support/snippet-scenarios';

const { HOOK_SCRIPT, NETWORK_DATA, VENDOR_DATA } = SnippetRole;
const guest = (stack, initialization: object, rest = {}, meta = {}) =>
  vm(stack, { name: 'web', initialization: { datastore_id: 'nas', ...initialization }, ...rest }, meta);
const ours = (stack, content: object | string, props = {}) =>
  snippet(stack, typeof content === 'string' ? SnippetContent.fromText(content) : content, {
    datastoreId: 'nas',
    ...props,
  });
/** Places a raw file, and gives its id as text. */
function raw(stack, data: string, name = 'a.yaml', attributes = {}) {
  file(
    stack,
    { datastore_id: 'nas', content_type: 'snippets', source_raw: { data, file_name: name }, ...attributes },
    { id: name },
  );
  return `nas:snippets/${name}`;
}
const variable = (stack) => new TerraformVariable(stack, 'value', {});
const cloudConfig = (settings: object) => `#cloud-config\n${JSON.stringify(settings)}\n`;

describe('vendor data', () => {
  /** What qemu-server writes for the VM "web". */
  const generated = ({ user_account: { username, keys, password } = {} as any, upgrade = true }: any) => ({
    hostname: 'web',
    fqdn: 'web',
    manage_etc_hosts: true,
    user: username,
    password,
    ssh_authorized_keys: keys,
    chpasswd: { expire: false },
    ...(username === 'root' ? { disable_root: false } : { users: ['default'] }),
    ...(upgrade && { package_upgrade: true }),
  });

  test("loses exactly what cloud-init's merger drops", async () => {
    const vendors = [
      {
        users: [{ name: 'ops' }],
        ssh_authorized_keys: ['b'],
        hostname: 'db',
        fqdn: 'db.example.com',
        manage_etc_hosts: false,
        package_upgrade: false,
        user: 'ops',
        password: 'b',
        disable_root: true,
        chpasswd: { expire: true },
        packages: ['git'],
        runcmd: ['ls'],
      },
      {
        users: ['default'],
        ssh_authorized_keys: ['a'],
        hostname: 'web',
        manage_etc_hosts: true,
        package_upgrade: true,
      },
    ];
    const settings = [
      {},
      { upgrade: false },
      { user_account: { username: 'me', keys: ['a'], password: 'a' } },
      { user_account: { username: 'root' } },
    ];
    const cases = vendors.flatMap((vendor) => settings.map((initialization) => ({ vendor, initialization })));
    const results = await merged(
      cases.map(({ vendor, initialization }) => [
        cloudConfig(generated(initialization)),
        cloudConfig(vendor),
      ]),
    );
    const dropped = cases.map(({ vendor }, index) =>
      Object.keys(vendor)
        .filter((key) => JSON.stringify(results[index][key]) !== JSON.stringify(vendor[key]))
        .sort(),
    );
    const reported = cases.map(({ vendor, initialization }) =>
      check((stack) =>
        guest(stack, { ...initialization, vendor_data_file_id: raw(stack, cloudConfig(vendor)) }),
      )
        .map(({ subject }) => subject.split('.')[0])
        .sort(),
    );
    expect(dropped[2]).toHaveLength(9);
    expect(reported).toEqual(dropped);
  });

  test.each([
    [{}, 'guest-vendor-login-lost'],
    [{ clone: { vm_id: 1 } }, 'guest-vendor-setting-lost'],
  ])('in a SnippetFile is checked without an aspect, and once with it: %j', (rest, ruleId) => {
    const define = (stack, app) => {
      const { fileId } = ours(stack, { users: [{ name: 'ops' }] }, { role: VENDOR_DATA });
      guest(new TerraformStack(app, 'other'), { vendor_data_file_id: fileId }, rest);
    };
    for (const findings of [findingsOf(define), check(define)]) {
      expect(findings).toMatchObject([{ ruleId, constructPath: 'other/vm', subject: 'users' }]);
    }
  });

  test('beside custom user data loses only the lists that both have', async () => {
    const user = { runcmd: ['a'], hostname: 'a' };
    const vendor = { runcmd: ['b'], hostname: 'b', users: [{ name: 'ops' }] };
    const findings = check((stack) =>
      guest(stack, {
        user_data_file_id: ours(stack, user).fileId,
        vendor_data_file_id: raw(stack, cloudConfig(vendor)),
      }),
    );
    expect(findings).toMatchObject([{ ruleId: 'guest-vendor-setting-lost', subject: 'runcmd' }]);
    expect(await merged([[cloudConfig(user), cloudConfig(vendor)]])).toEqual([{ ...vendor, ...user }]);
  });
});

const NETWORK = 'version: 2\n';
const SCRIPT = '#!/bin/sh\n';
const hook = (stack, id: string) => vm(stack, { hook_script_file_id: id });
const byId = (stack, meta = {}, name = 'a.yaml') =>
  guest(stack, { user_data_file_id: file(stack, {}, { name }).id }, {}, meta);

test.each<[string, (stack) => unknown, string[]]>([
  [
    'user_account beside user data',
    (stack) => guest(stack, { user_data_file_id: 'nas:snippets/a', user_account: { username: 'a' } }),
    ['guest-setting-ignored'],
  ],
  [
    'ip_config beside network data',
    (stack) =>
      guest(stack, { network_data_file_id: 'nas:snippets/a', ip_config: [{ ipv4: { address: 'dhcp' } }] }),
    ['guest-setting-ignored'],
  ],
  [
    'both beside vendor data',
    (stack) =>
      guest(stack, {
        vendor_data_file_id: ours(stack, { packages: ['git'] }).fileId,
        user_account: { username: 'a' },
        ip_config: [{ ipv4: { address: 'dhcp' } }],
      }),
    [],
  ],
  [
    'SnippetFiles in each other’s slots',
    (stack) =>
      guest(stack, {
        network_data_file_id: ours(stack, {}).fileId,
        user_data_file_id: ours(stack, NETWORK, { id: 'net', role: NETWORK_DATA }).fileId,
      }),
    ['guest-wrong-slot', 'guest-wrong-slot'],
  ],
  [
    'raw files in each other’s slots',
    (stack) =>
      guest(stack, {
        network_data_file_id: raw(stack, cloudConfig({ packages: ['git'] })),
        user_data_file_id: raw(stack, NETWORK, 'b.yaml'),
      }),
    ['cloudinit-wrong-role', 'snippet-header'],
  ],
  [
    'vendor data as user data',
    (stack) => guest(stack, { user_data_file_id: ours(stack, {}, { role: VENDOR_DATA }).fileId }),
    ['guest-wrong-slot'],
  ],
  [
    "network data in Telmate's user slot",
    (stack) =>
      new Resource(stack, 'vm', 'vm_qemu', {
        cicustom: `network=${raw(stack, NETWORK)},user=${raw(stack, NETWORK, 'b.yaml')}`,
      }),
    ['snippet-header'],
  ],
  [
    'a hook script without its role',
    (stack) => hook(stack, ours(stack, SCRIPT).fileId),
    ['guest-hook-not-executable'],
  ],
  [
    'the same with a token',
    (stack) => hook(stack, ours(stack, SCRIPT + variable(stack).stringValue).fileId),
    ['guest-hook-not-executable'],
  ],
  [
    'a hook script with its role',
    (stack) => hook(stack, ours(stack, SCRIPT + variable(stack).stringValue, { role: HOOK_SCRIPT }).fileId),
    [],
  ],
  [
    'a hook script with only a mode',
    (stack) => hook(stack, ours(stack, SCRIPT, { fileMode: '0755' }).fileId),
    [],
  ],
  [
    'a raw hook script without a mode',
    (stack) => hook(stack, raw(stack, SCRIPT)),
    ['guest-hook-not-executable'],
  ],
  [
    'a raw hook script with a mode',
    (stack) => hook(stack, raw(stack, SCRIPT, 'a.sh', { file_mode: '0700' })),
    [],
  ],
  ["a raw file's id", byId, ['guest-replaced-on-edit']],
  [
    'the same through a local',
    (stack) => guest(stack, { user_data_file_id: new TerraformLocal(stack, 'id', file(stack).id).asString }),
    ['guest-replaced-on-edit'],
  ],
  [
    'the same under for_each',
    (stack) => {
      const forEach = TerraformIterator.fromList(['a', 'b']);
      file(stack, {}, { name: `${forEach.key}.yaml`, forEach });
      guest(
        stack,
        { user_data_file_id: '${proxmox_virtual_environment_file.file[each.key].id}' },
        {},
        { forEach },
      );
    },
    ['guest-replaced-on-edit'],
  ],
  [
    'an id that the VM ignores',
    (stack) => byId(stack, { lifecycle: { ignoreChanges: ['initialization'] } }),
    [],
  ],
  ['an id with a hash in it', (stack) => byId(stack, {}, 'a-3f9c01be.yaml'), []],
  [
    'a CloudInitDisk beside an initialization block',
    (stack) => {
      const { fileId } = new CloudInitDisk(stack, 'seed', {
        nodeName: 'pve',
        datastoreId: 'files',
        userData: SnippetContent.cloudConfig({}),
      });
      guest(stack, {}, { cdrom: { file_id: fileId } });
    },
    ['guest-two-cloud-init-disks'],
  ],
])('%s', (_, define, expected) => expect(ruleIds(check(define)).sort()).toEqual(expected));

describe("a raw file's content", () => {
  const BROKEN = '#cloud-config\nruncmd: ls\n';
  const onDisk = (content: string) => {
    const folder = temporaryFolder();
    writeFiles(folder, { 'a.yaml': content });
    return path.join(folder, 'a.yaml');
  };
  const WRONG = ['cloudinit-wrong-value'];

  test.each<[string, (value: string) => string, string[]]>([
    ['as text', () => BROKEN, WRONG],
    ['with values', (value) => `${BROKEN}packages: ${value}\nhostname: a-${value}\n`, WRONG],
    [
      'from yamlencode',
      (value) => `#cloud-config\n${Fn.yamlencode({ runcmd: 'ls', packages: value })}`,
      WRONG,
    ],
    ['from file', () => Fn.file(onDisk(BROKEN)), WRONG],
    [
      'from templatefile',
      (list) =>
        Fn.templatefile(
          onDisk(
            '#cloud-config\nbootcmd:\n%{ for a in list ~}\n- ${a}\n%{ endfor ~}\npackages: []\nruncmd: ${b}\n',
          ),
          { list, b: 'ls' },
        ),
      WRONG,
    ],
    ['in base64', (value) => Fn.base64encode(value), ['snippet-base64']],
    [
      'with broken YAML',
      (value) => `#cloud-config\nhostname: ${value}\nfqdn: a: b\n`,
      ['snippet-yaml-syntax'],
    ],
    [
      'with lines from a value',
      (value) => `#cloud-config\nruncmd: [a]\n${value}\nbootcmd: [b]\n`,
      ['snippet-yaml-syntax?'],
    ],
    [
      'indented by hand',
      (value) => `#cloud-config\nwrite_files:\n- path: /a\n  content: |\n    ${Fn.indent(4, value)}\n`,
      [],
    ],
    ['that is unknown', (value) => value, []],
  ])('%s', (_, data, expected) => {
    const findings = check((stack) =>
      guest(stack, { user_data_file_id: raw(stack, data(variable(stack).stringValue)) }),
    );
    expect(ruleIds(findings)).toEqual(expected);
  });

  test('from an asset', () => {
    const findings = check((stack) => {
      const source_file = { path: new TerraformAsset(stack, 'asset', { path: onDisk(BROKEN) }).path };
      file(stack, { source_raw: undefined, source_file });
    });
    expect(findings).toMatchObject([{ ruleId: WRONG[0], constructPath: 'main/file' }]);
  });

  test('is left alone if no guest uses it and it is no cloud-config', () => {
    expect(
      check((stack) => [raw(stack, 'a: b: c'), raw(stack, `#cloud-config\nnetwork: {version: 2}`, 'b.yaml')]),
    ).toEqual([]);
  });
});

describe('a guest under high availability', () => {
  test.each<[object, object, string?]>([
    [{ datastoreId: 'files' }, {}, 'another node'],
    [{ datastoreId: 'files', additionalNodeNames: ['pve2'] }, { group: 'three' }, '"pve3"'],
    [{ datastoreId: 'files', additionalNodeNames: ['pve2'] }, {}, undefined],
    [{ datastoreId: 'files' }, { state: 'ignored' }, undefined],
    [{ datastoreId: 'files' }, { resource_id: 'vm:101' }, undefined],
    [{ datastoreId: 'nas' }, {}, undefined],
  ])('with a snippet at %j, and %j', (props, settings, missing) => {
    const findings = check((stack) => {
      const { id } = guest(stack, { user_data_file_id: ours(stack, {}, props).fileId }, { vm_id: undefined });
      new Resource(stack, 'group', 'hagroup', { group: 'three', nodes: { pve: 1, pve2: 1, pve3: 1 } });
      new Resource(stack, 'ha', 'haresource', { resource_id: `vm:${id}`, ...settings });
    });
    expect(findings).toMatchObject(
      missing
        ? [{ ruleId: 'guest-ha-file-missing', message: expect.stringContaining(`to ${missing},`) }]
        : [],
    );
  });
});

test.each([
  [{ datastore_id: 'fast', file_format: 'qcow2' }, ['datastore-disk-format']],
  [
    { datastore_id: 'local-zfs', file_format: 'qcow2', import_from: 'files:import/a.qcow2' },
    ['datastore-disk-format-ignored'],
  ],
  [{ datastore_id: 'fast', file_format: 'raw' }, []],
  [{ datastore_id: 'nas', file_format: 'qcow2' }, []],
])('the disk %j', (disk, expected) =>
  expect(ruleIds(check((stack) => vm(stack, { node_name: 'pve2', disk: [disk] })))).toEqual(expected),
);

test.each([
  [
    { content_type: 'import', file_name: 'a.raw', decompression_algorithm: 'zst' },
    ['datastore-download-decompression'],
  ],
  [{ decompression_algorithm: 'zst' }, ['datastore-download-overwrite']],
  [{ url: 'https://images.example.com/current/a.img' }, ['datastore-download-overwrite']],
  [{ decompression_algorithm: 'zst', overwrite: false }, []],
  [{}, []],
])('the download %j', (settings, expected) => {
  const usual = {
    node_name: 'pve',
    datastore_id: 'files',
    content_type: 'iso',
    file_name: 'a.img',
    url: 'https://images.example.com/1/a',
  };
  expect(
    ruleIds(check((stack) => new Resource(stack, 'it', 'download_file', { ...usual, ...settings }))),
  ).toEqual(expected);
});

describe('for_each and count', () => {
  const hosts = () =>
    TerraformIterator.fromMap({ a: { node: 'pve', store: 'nas' }, b: { node: 'pve2', store: 'absent' } });

  test.each<[string, (stack) => unknown, string[]]>([
    ['one name for all keys', (stack) => file(stack, {}, { forEach: hosts() }), ['datastore-duplicate-file']],
    [
      'one name for unknown keys',
      (stack) => file(stack, {}, { forEach: TerraformIterator.fromList(variable(stack).listValue) }),
      ['datastore-fixed-name-for-each'],
    ],
    ['one name for one key', (stack) => file(stack, {}, { forEach: TerraformIterator.fromList(['a']) }), []],
    [
      'one name on each node',
      (stack, forEach = hosts()) => file(stack, { node_name: forEach.getString('node') }, { forEach }),
      [],
    ],
    [
      'a name for each index',
      (stack, count = TerraformCount.of(2)) => file(stack, {}, { count, name: `${count.index}a.yaml` }),
      [],
    ],
    [
      'each.value',
      (stack, forEach = hosts()) =>
        vm(stack, { disk: [{ datastore_id: forEach.getString('store') }] }, { forEach }),
      ['datastore-unknown'],
    ],
    [
      'each.value of a dynamic block',
      (stack) => {
        const disks = TerraformIterator.fromList(['nas', 'old']);
        vm(
          stack,
          { disk: listMapper((block) => block, true)(disks.dynamic({ datastore_id: disks.value })) },
          { forEach: hosts() },
        );
      },
      ['datastore-disabled'],
    ],
    [
      "a SnippetFile on each guest's node",
      (stack, forEach = hosts()) => {
        const node_name = forEach.getString('node');
        const { fileId } = ours(stack, {}, { forEach, nodeName: node_name, datastoreId: 'files' });
        guest(stack, { user_data_file_id: fileId }, { node_name }, { forEach });
      },
      [],
    ],
    [
      "another key's SnippetFile",
      (stack, forEach = hosts()) => {
        const data = ours(stack, {}, { forEach, nodeName: forEach.getString('node'), datastoreId: 'files' });
        guest(stack, { user_data_file_id: data.fileIdFor('b') });
      },
      ['datastore-file-on-other-node'],
    ],
  ])('%s', (_, define, expected) => expect(ruleIds(check((stack) => define(stack)))).toEqual(expected));
});

test.each([
  ['ceph_pool', { add_storages: true }, []],
  ['ceph_pool', {}, ['datastore-unknown']],
  ['node_disk_zfs', { add_storage: true }, []],
  ['node_disk_zfs', { add_storage: true, node_name: 'pve2' }, ['datastore-not-on-node']],
  ['node_disk_zfs', { add_storage: false }, ['datastore-unknown']],
])('a disk on the pool of %s %j', (type, settings, expected) => {
  const findings = check((stack) => {
    const pool = new Resource(stack, 'pool', type, { name: 'tank', node_name: 'pve', ...settings });
    new Resource(stack, 'third', type, { name: 'tank', ...settings, node_name: 'pve3' });
    vm(stack, { disk: [{ datastore_id: pool.getStringAttribute('name') }] });
  });
  expect(ruleIds(findings)).toEqual(expected);
});

test.each([
  [inventory, 'takes options'],
  [{ inventory: 'storage.cfg' }, 'inventory must be an Inventory'],
  [{ inventoriesByAlias: { lab: [] } }, 'inventoriesByAlias.lab must be an Inventory'],
  [{ inventoriesByAlias: [inventory] }, 'must be an object'],
])('DatastoreAspect names wrong input, case %#', (options: any, message) =>
  expect(() => new DatastoreAspect(newStack(), options)).toThrow(message),
);
