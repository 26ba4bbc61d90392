import { TerraformLocal, TerraformStack, TerraformVariable } from 'cdktf';
import { SnippetContent } from 'cdktf-groundwork';
import { check, file, inventory, SSH } from './support/aspect';
import { findingsOf, Provider, Resource, ruleIds, vm } from './support/bindings';
import { image } from './support/image-scenarios';
import { snippet } from './support/snippet-scenarios';

const download = (stack, content_type: string, name: string, rest = {}) =>
  new Resource(stack, 'download', 'download_file', {
    node_name: 'pve',
    datastore_id: 'files',
    content_type,
    url: `https://images.example.com/${name}`,
    ...rest,
  });
const withUserData = (user_data_file_id: string, rest = {}) => ({
  initialization: { datastore_id: 'nas', user_data_file_id },
  ...rest,
});

function otherStack(app, settings = {}) {
  const stack = new TerraformStack(app, 'other');
  new Provider(stack, { ...SSH, ...settings });
  return stack;
}

describe('file names and attributes', () => {
  test.each([
    ['import', 'noble.img', {}, ['datastore-wrong-extension']],
    [
      'iso',
      'disk.qcow2.xz',
      { decompression_algorithm: 'zst', overwrite: false },
      ['datastore-wrong-extension'],
    ],
    ['vztmpl', 'a.tar.zst', { file_name: 'a.zip' }, ['datastore-wrong-extension']],
    ['import', 'noble.img', { file_name: 'noble.qcow2' }, []],
    ['iso', 'A.ISO?mirror=1.zip', {}, []],
    ['iso', 'get.php', {}, []],
  ])('%s from %s with %j', (content, name, rest, expected) => {
    expect(ruleIds(check((stack) => download(stack, content, name, rest)))).toEqual(expected);
  });

  test("an upload's content type and name come from its path", () => {
    const source_file = { path: '../disks/a.qcow2' };
    const [found] = check((stack) =>
      file(stack, { datastore_id: 'local', source_raw: undefined, source_file }),
    );
    expect(found.message).toContain('does not take import');
  });

  test('import_from an ISO points to file_id, by name, by reference and from a ProxmoxImage', () => {
    const findings = check((stack) => {
      const placed = image(stack, { datastoreId: 'files', url: 'https://images.example.com/a.raw.xz' });
      const volumes = ['local:iso/a.img', download(stack, 'iso', 'get.php').id, placed.fileId];
      vm(stack, { disk: volumes.map((import_from) => ({ datastore_id: 'nas', import_from })) });
    });
    expect(ruleIds(findings)).toEqual(Array(3).fill('datastore-import-from-iso'));
    expect(findings[0].remedy).toContain('file_id');
  });

  test('a volume of the wrong kind, or with a wrong ending, is found', () => {
    const findings = check((stack) =>
      vm(stack, withUserData('files:iso/a.iso', { cdrom: { file_id: 'local:iso/a.qcow2' } })),
    );
    expect(ruleIds(findings)).toEqual(['datastore-wrong-volume', 'datastore-wrong-extension']);
  });

  test.each([
    [700_000, []],
    [800_000, ['datastore-snippets-too-large']],
  ])('four snippets of %d bytes', (size, expected) => {
    const findings = check((stack) => {
      const slots = ['user', 'vendor', 'network', 'meta'].map((id) => {
        const content = SnippetContent.fromText('#cloud-config\n#PASSWORD=${A}'.padEnd(size));
        return [
          `${id}_data_file_id`,
          snippet(stack, content, { id, role: `${id}-data`, datastoreId: 'files' }).fileId,
        ];
      });
      vm(stack, { initialization: { datastore_id: 'nas', ...Object.fromEntries(slots) } });
    });
    expect(ruleIds(findings)).toEqual(expected);
  });
});

describe("a file on another node's storage", () => {
  const HASHED = { name: 'a-3f9c01be.yaml' };
  const onNode2 = (volume: string) => withUserData(volume, { node_name: 'pve2' });

  test.each<[string, (stack, app) => unknown]>([
    ['by reference', (stack) => vm(stack, onNode2(file(stack, {}, HASHED).id))],
    ['by name', (stack) => [file(stack), vm(stack, onNode2('files:snippets/a.yaml'))]],
    [
      'from another stack',
      (stack, app) => vm(otherStack(app), onNode2(snippet(stack, {}, { datastoreId: 'files' }).fileId)),
    ],
  ])('is found %s', (_, define) => expect(ruleIds(check(define))).toEqual(['datastore-file-on-other-node']));

  test.each([{ datastoreId: 'nas' }, { datastoreId: 'files', additionalNodeNames: ['pve2'] }])(
    'is fine with %j',
    (props) => {
      expect(check((stack) => vm(stack, onNode2(snippet(stack, {}, props).fileId)))).toEqual([]);
    },
  );

  test('is not claimed where a node is unknown', () => {
    const findings = check((stack) => {
      const node_name = new TerraformVariable(stack, 'node', {}).stringValue;
      vm(stack, onNode2(file(stack, { node_name }, HASHED).id));
    });
    expect(ruleIds(findings)).toEqual(['datastore-not-checked?']);
  });
});

describe('two resources with one volume id', () => {
  const DUPLICATE = 'datastore-duplicate-file';
  const flag = (stack) => new TerraformVariable(stack, 'flag', {}).numberValue;

  test.each<[string, (stack, app) => unknown, string[]]>([
    [
      'on one node',
      (stack) => [file(stack), snippet(stack, {}, { datastoreId: 'files', fileName: 'a.yaml' })],
      [DUPLICATE],
    ],
    ['on two nodes', (stack) => [file(stack), file(stack, { node_name: 'pve2' }, { id: 'b' })], []],
    [
      'on shared storage',
      (stack) => snippet(stack, {}, { datastoreId: 'nas', additionalNodeNames: ['pve2'] }),
      [DUPLICATE],
    ],
    ['in two stacks', (stack, app) => [file(stack), file(otherStack(app))], [DUPLICATE]],
    ['through count', (stack) => file(stack, {}, { count: 2 }), [DUPLICATE]],
    [
      'with default names',
      (stack, app) => [stack, otherStack(app)].map((each) => snippet(each, {}, { datastoreId: 'nas' })),
      [],
    ],
    [
      'under two endpoints',
      (stack, app) => [file(stack), file(otherStack(app, { endpoint: 'https://b.example' }))],
      [`${DUPLICATE}?`],
    ],
    [
      'of which one may not exist',
      (stack) => [file(stack), file(stack, {}, { id: 'b', count: flag(stack) })],
      [`${DUPLICATE}?`],
    ],
  ])('%s', (_, define, expected) => expect(ruleIds(check(define))).toEqual(expected));

  test('is found without an inventory', () => {
    expect(ruleIds(check((stack) => ['a', 'b'].map((id) => file(stack, {}, { id })), {}))).toEqual([
      'datastore-no-inventory?',
      DUPLICATE,
    ]);
  });
});

describe('create_before_destroy', () => {
  const lifecycle = { createBeforeDestroy: true };

  test.each<[string, (stack) => unknown]>([
    ['has create_before_destroy', (stack) => file(stack, {}, { lifecycle })],
    [
      'from main/vm',
      (stack) => vm(stack, withUserData(snippet(stack, {}, { datastoreId: 'nas' }).fileId), { lifecycle }),
    ],
    [
      'from main/last',
      (stack) => {
        const middle = vm(stack, {}, { dependsOn: [file(stack)] });
        vm(stack, { name: new TerraformLocal(stack, 'via', middle.id).asString }, { id: 'last', lifecycle });
      },
    ],
  ])('on a fixed name is found: %s', (message, define) => {
    expect(check(define)).toMatchObject([
      { ruleId: 'datastore-create-before-destroy', message: expect.stringContaining(message) },
    ]);
  });

  test('needs no aspect where an edit would silently delete a snippet, and is reported once with one', () => {
    const define = (overwrite: boolean) => (stack) =>
      vm(stack, withUserData(snippet(stack, {}, { datastoreId: 'nas', overwrite }).fileId), { lifecycle });
    expect(findingsOf(define(false))).toEqual([]);
    for (const findings of [findingsOf(define(true)), check(define(true))])
      expect(findings).toMatchObject([{ ruleId: 'datastore-create-before-destroy' }]);
  });

  test('is fine with a hash in the name, or on a resource that does not depend on the file', () => {
    const findings = check((stack) => {
      vm(stack, withUserData(snippet(stack, {}, { datastoreId: 'nas', hashInName: true }).fileId), {
        lifecycle,
      });
      file(stack, {}, { id: 'hashed', name: 'a-3f9c01be.yaml', lifecycle });
      file(stack, {}, { dependsOn: [vm(stack, {}, { id: 'before', lifecycle })] });
    });
    expect(findings).toEqual([]);
  });
});

describe('SSH for snippets', () => {
  const { env } = process;
  afterEach(() => (process.env = env));

  test.each([
    [{ api_token: 'a' }, {}, true],
    [{ password: 'a' }, { PROXMOX_VE_API_TOKEN: 'a' }, true],
    [{ api_token: 'a', ...SSH }, {}, false],
    [{ username: 'root@pam', password: 'a' }, {}, false],
    [{ api_token: 'a' }, { PROXMOX_VE_SSH_PRIVATE_KEY: 'a' }, false],
  ])('%j with the environment %j', (provider, variables, warns) => {
    process.env = variables;
    const findings = check(
      (stack) => ['a', 'b'].map((id) => file(stack, {}, { id, name: `${id}.yaml` })),
      { inventory },
      provider,
    );
    expect(findings).toMatchObject(warns ? [{ ruleId: 'datastore-no-ssh', severity: 'warning' }] : []);
  });

  test('an image needs none', () => {
    process.env = {};
    expect(check((stack) => download(stack, 'iso', 'a.iso'), { inventory }, {})).toEqual([]);
  });
});
