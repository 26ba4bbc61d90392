import * as path from 'node:path';
import { Inventory } from 'cdktf-groundwork';
import { temporaryFolder, writeFiles } from '../support/files';

function read(content: string | Buffer) {
  const folder = temporaryFolder();
  writeFiles(folder, { inventory: content });
  return Inventory.fromFile(path.join(folder, 'inventory')).datastores;
}

const STORAGE_CFG = `dir: local
\tpath /var/lib/vz
\tcontent iso,vztmpl,backup

# The pool of the second node.
lvmthin: fast
\tthinpool data
\t# content images
\tnodes pve2,pve3
\tdisable

nfs: nas
\tserver 192.0.2.1
\toptions vers=4,addr=[fd00::1]
\tcontent snippets,images
`;

const ENTRIES = [
  { storage: 'local', type: 'dir', path: '/var/lib/vz', content: 'iso,vztmpl,backup', digest: '0a' },
  { storage: 'fast', type: 'lvmthin', content: 'images,rootdir', nodes: 'pve2,pve3', disable: 1 },
  { storage: 'nas', type: 'nfs', content: 'snippets,images', shared: 1 },
];

const EXPECTED = Inventory.of([
  { datastoreId: 'local', content: ['iso', 'vztmpl', 'backup'] },
  { datastoreId: 'fast', storageType: 'lvmthin', nodes: ['pve2', 'pve3'], disabled: true },
  { datastoreId: 'nas', storageType: 'nfs', content: ['snippets', 'images'] },
]).datastores;

test("code gets Proxmox's defaults", () => {
  expect(EXPECTED.map(({ content, shared }) => [content.join(), shared])).toEqual([
    ['iso,vztmpl,backup', false],
    ['images,rootdir', false],
    ['snippets,images', true],
  ]);
});

test.each(
  Object.entries({
    'storage.cfg': STORAGE_CFG,
    'with CRLF and a BOM': `\ufeff${STORAGE_CFG.replaceAll('\n', '\r\n')}`,
    'with spaces for tabs, and at the ends of lines': STORAGE_CFG.replaceAll('\t', '    ').replaceAll(
      '\n',
      ' \n',
    ),
    'with other separators and no last line break': STORAGE_CFG.replace(
      'iso,vztmpl,',
      'iso; vztmpl ',
    ).trimEnd(),
    'with a repeated key and a repeated section': `dir: local\n\tcontent iso\n\n${STORAGE_CFG}\tcontent backup\n`,
    'without the path of local': STORAGE_CFG.replace('\tpath /var/lib/vz\n', ''),
    "the API's reply": JSON.stringify({ data: ENTRIES }),
    "pvesh's output": `\ufeff${JSON.stringify(ENTRIES, null, 3)}\r\n`,
    "a node's list": JSON.stringify(
      ENTRIES.map(({ disable, ...rest }) => ({ ...rest, enabled: disable ? 0 : 1 })),
    ),
    'our own format': JSON.stringify({ version: 1, datastores: ENTRIES }),
  }),
)('%s gives the same datastores', (_, content) => expect(read(content)).toEqual(EXPECTED));

test('storage.cfg is read as Proxmox reads it', () => {
  const [local, pool, empty, plugin] = read(
    'zfspool: pool\n\tcontent images,iso\n\ndir: empty\n\tcontent none\n\ndrbd: linstor\n',
  );
  expect(local).toMatchObject({
    datastoreId: 'local',
    content: expect.arrayContaining(['snippets', 'images']),
  });
  expect([pool.content, empty.content, plugin.content]).toEqual([['images'], [], undefined]);
});

test.each([
  ['\tcontent iso\n', ':1: expected the start of a section'],
  ['dir: aa\n\n\tcontent iso\n', ':3: expected the start of a section'],
  ['dir: aa\ncontent iso\n', ':2: expected an indented property'],
  ['dir: aa\n\tpath /a\ndir: bb\n', ':3: "dir: bb" needs an empty line'],
  ['# a\ndir: 1a\n', ':2: "1a" is not a datastore id'],
  ['dir: aa\n\tcontent iso # and more\n', ':2: "content" takes a list'],
  ['dir: aa\n\tshared maybe\n', ':2: "shared" takes 0 or 1'],
  ['Name  Type  Status\nlocal dir active\n', ':1: expected the start of a section'],
  ['[\n{"storage": "aa"},\n]\n', ':3: this is not valid JSON'],
  ['[\n{"storage": aa}\n\n]', ':2: this is not valid JSON'],
  ['[\n{"storage": "aa",\n"type":', ':3: this is not valid JSON'],
  ['[\n{"storage": "aa", "type": "dir"},\nnull]', ':3: a datastore needs'],
  ['{"data": [{"storage": "aa", "type": "dir",\n"content": 7}]}', ':2: "content" of "aa" must be a list'],
  ['[{"storage": "aa", "type": "dir"},\n{"storage": "aa", "type": "dir"}]', ':2: "aa" is listed twice'],
  ['{"data": null}', ':1: expected a list'],
  ['{\n"version": 2, "datastores": []}', ':2: this release reads inventories of version 1, not 2'],
  ['{"data": []}', 'Datastore.Audit'],
  ['', 'is empty'],
  ['// Ours.\n[{"storage": "aa"}]', ':1: this is not valid JSON'],
  [Buffer.from('\ufeffdir: aa\n', 'utf16le'), 'save it as UTF-8'],
])('%j is refused', (content, message) => expect(() => read(content)).toThrow(message));

test('a missing or huge file is refused', () => {
  expect(() => Inventory.fromFile('absent.cfg')).toThrow('Cannot read the inventory absent.cfg');
  expect(() => read('#'.repeat(5_000_000))).toThrow('at most 4 MiB');
});

test.each([
  [[], 'at least one'],
  [{ datastoreId: 'aa' }, 'Inventory.of: It needs a list'],
  [['local'], 'needs a datastoreId'],
  [[{ datastoreId: 'aa', content: 'iso' }], 'needs a list of names as content'],
  [[{ datastoreId: 'aa', type: 'nfs' }], 'has no option "type"'],
  [[{ datastoreId: 'aa' }, { datastoreId: 'aa' }], 'listed twice'],
  [[{ datastoreId: 'aa', content: ['snippet'] }], 'Did you mean "snippets"?'],
  [[{ datastoreId: 'aa', storageType: 'lvm', content: ['iso'] }], 'cannot hold "iso"'],
])('%j is refused in code', (datastores, message) => expect(() => Inventory.of(datastores)).toThrow(message));
