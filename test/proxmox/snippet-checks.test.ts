import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Fn, TerraformStack, TerraformVariable, Testing } from 'cdktf';
import { SnippetContent, SnippetRole, Suppressions } from 'cdktf-groundwork';
import { appearsSecret } from '../../src/proxmox/snippets/formats';
import { temporaryFolder, writeFiles } from '../support/files';
import { findingsOf, newStack, Provider, ruleIds, vm } from './support/bindings';
import { readYaml } from './support/pyyaml';
import { snippet } from './support/snippet-scenarios';

const { HOOK_SCRIPT, NETWORK_DATA, META_DATA, VENDOR_DATA } = SnippetRole;
const JINJA = '## template: jinja\n#cloud-config\n';
const MIB = 1024 * 1024;

function check(content: string | Buffer, role?: SnippetRole) {
  const folder = temporaryFolder();
  writeFiles(folder, { data: content });
  return findingsOf((stack) => snippet(stack, SnippetContent.fromFile(path.join(folder, 'data')), { role }));
}

describe('content', () => {
  test.each<[string, string | Buffer, SnippetRole?]>([
    ['CRLF', '#cloud-config\r\npackages:\r\n  - git\r\n'],
    ['a header alone, after blank lines, in capitals', '\n  #CLOUD-CONFIG\n'],
    ['a document marker and a merge', '#cloud-config\n---\nuser: &a {name: b}\nusers:\n- <<: *a\n'],
    ['a script with CRLF', '#!/bin/sh\r\necho\r\n', VENDOR_DATA],
    ['an include', '#include\nhttps://example.com/a\n'],
    ['an archive', '#cloud-config-archive\n- type: text/cloud-config\n'],
    ['jinja', '## template: jinja\n#cloud-config\n{% if v1.distro %}\na: {{ b }}: c\n{% endif %}\n'],
    ['jinja that picks its header', '## template: jinja\n{% if a %}\n#!/bin/sh\n{% endif %}\n'],
    ['Ignition', '{\n\t"ignition": {"version": "3.4.0"}}'],
    ['Talos', '# generated\nversion: v1alpha1\nmachine: {}\n---\napiVersion: v1alpha1\nkind: X\n'],
    ['cloudbase-init', '#ps1_sysnative\r\nGet-Date'],
    ['MIME', 'Content-Type: multipart/mixed; boundary="b"\nMIME-Version: 1.0\n\n--b--'],
    ['gzip', gzipSync('#cloud-config\n')],
    ['network data', '\ufeffversion: 2\n', NETWORK_DATA],
    ['meta data', '{"instance-id": "a"}', META_DATA],
    ['exactly 1 MiB', '#!'.padEnd(MIB, 'x')],
    ['a large hook script', '#!'.padEnd(2 * MIB, 'x'), HOOK_SCRIPT],
  ])('%s passes', (_, content, role = undefined) => expect(check(content, role)).toEqual([]));

  test.each<[string, string | Buffer, string, number?, SnippetRole?]>([
    ['snippet-header', 'packages: [git]\n', 'no header', 1],
    ['snippet-header', '', 'no header', 1],
    ['snippet-header', '# cloud-config\n', 'misspelt', 1],
    ['snippet-header', '#cloud_config\r\n', 'misspelt', 1, VENDOR_DATA],
    ['snippet-header', '---\n#cloud-config\n', 'not the first line', 1],
    ['snippet-header', '## template: jinja\npackages: [git]\n', 'No header follows', 1],
    ['snippet-header', '## template:jinja\n#cloud-config\n', 'misspelt', 1],
    ['snippet-header', '#cloud-config\n## template: jinja\na: "{{ b }}"\n', 'nothing would render', 1],
    ['snippet-header', '#!/bin/sh\n## template: jinja\necho {{ b }}\n', 'nothing would render', 1],
    ['snippet-header', '\n#!/bin/sh\n', '"#!"', 1],
    ['snippet-header', 'echo\n', '"#!"', 1, HOOK_SCRIPT],
    ['snippet-encoding', '\ufeff#cloud-config\n', 'BOM', 1],
    ['snippet-encoding', Buffer.from('\ufeff#cloud-config\n', 'utf16le'), 'BOM', 1],
    ['snippet-encoding', Buffer.from('#cloud-config\na: caf\xe9\n', 'latin1'), 'UTF-8', 2],
    ['snippet-base64', `${Buffer.from('#cloud-config\na: 1\n').toString('base64')}\n`, 'base64', 1],
    ['snippet-base64', gzipSync('#cloud-config\n').toString('base64'), 'base64', 1],
    ['snippet-hook-crlf', '#!/bin/sh\necho\r\n', 'CRLF', 2, HOOK_SCRIPT],
    ['snippet-yaml-syntax', '#cloud-config\na: 1\nb: c: d\n', 'line 3', 3],
    ['snippet-yaml-syntax', '#cloud-config\r\na:\r\n\t- b\r\n', 'Tabs', 3],
    ['snippet-yaml-syntax', '#cloud-config\na: 1\n---\nb: 2\n', 'one document', 3],
    ['snippet-yaml-syntax', '#cloud-config\n- a\n', 'mapping', 2],
    ['snippet-yaml-syntax', '#cloud-config\na: "b\nc: d\ne: f\n', 'closing "quote', 2],
    ['snippet-yaml-syntax', '#cloud-config\na: "b\nc: d\n\ne: "f"\ng: h\n', 'closing "quote', 2],
    ['snippet-yaml-syntax', '#cloud-config\na: "b\nc"\nd: e: f\n', 'line 4', 4],
    ['snippet-yaml-syntax', '#cloud-config\na:\n  - *.log\n', 'needs quotes', 3],
    ['snippet-yaml-syntax', 'version: 2\n  a: b\n', 'line 1', 1, NETWORK_DATA],
    ['snippet-duplicate-key', '#cloud-config\nruncmd: [a]\nruncmd: [b]\n', '"runcmd" is set again', 3],
    ['snippet-too-large', '#!'.padEnd(MIB, 'é'), '1 MiB', undefined],
  ])('%s, case %#', (ruleId, content, words, line, role = undefined) => {
    expect(check(content, role)).toMatchObject([{ ruleId, line, message: expect.stringContaining(words) }]);
  });

  test('YAML is refused exactly where PyYAML refuses it', async () => {
    const documents = [
      ...[
        'a: [\n  b,\n]',
        'a:\n  b: [\n  c\n  ]',
        'a:\n  b: [\n    c\n]',
        'a: "b\nc"',
        'a:\n- "b\nc"',
        'a: "b"# c',
      ],
      ...[
        'a: {b: 1,}',
        'a:\n- b\n- c',
        'a: b\n  c',
        'a: |\n  b\n # c\nd: 1',
        'a: "\\d"',
        'a: *b',
        'a: `b`',
        'a: "b',
        'a: [b',
      ],
      ...[
        'a:\n  - b\n - c',
        'a: b\nc',
        'a: @b',
        'a: !b c',
        'a: !!binary YQ==\nb: [',
        'a: \x1b',
        'a: !!str 1',
        'a: "b" c',
      ],
      ...['a: {{ b }}', 'a: =', 'a: <<', '=: a', 'a: "="', 'a: [b?c]', 'a: ["b?c"]', 'a: b?c', 'a: {b: c?}'],
      ...['a:\tb', 'a: b\t', 'a: b\tc', 'a: [b,\tc]', 'a: b\t# c', 'a: b#\tc', 'a: 1\n\t\nb: 2'],
      ...['a: "b\tc"', 'a: |\n  b\n  \tc', 'a: b #\tc', '#\ta\nb: 1', 'a: &b 1\nc: &b 2'],
    ].map((body) => `#cloud-config\n${body}\n`);
    const read = await readYaml(...documents);
    const verdicts = (isRefused) => documents.map((text, index) => [text, isRefused(text, index)]);
    expect(verdicts((text) => ruleIds(check(text)).includes('snippet-yaml-syntax'))).toEqual(
      verdicts((_, index) => read[index] === 'refused'),
    );
  });

  test('each part of a message is checked, and a finding can be suppressed', () => {
    const parts = SnippetContent.multipart(['#!/bin/sh', 'a: 1'].map(SnippetContent.fromText));
    const [found] = findingsOf((stack) =>
      Suppressions.of(snippet(stack, parts)).add('snippet-header', 'Ours.'),
    );
    expect(found).toMatchObject({
      ruleId: 'snippet-header',
      constructPath: 'main/data',
      suppressionReason: 'Ours.',
    });
  });

  test.each<[(value: string) => string, string[]]>([
    [(value) => value, []],
    [(value) => `#cloud-config\n${Fn.yamlencode(value)}`, []],
    [(value) => `#cloud-config\nfqdn: |\n  ${Fn.jsonencode(value)}\n`, []],
    [(value) => `#cloud-config\nfqdn: ${Fn.jsonencode(value)}\n`, ['snippet-encoded-token']],
    [(value) => `#cloud-config\nfqdn: |\n  ${Fn.indent(2, value)}\n`, ['snippet-encoded-token']],
    [(value) => `#cloud-config\na: 1\n${value}\nb: 2\n`, ['snippet-yaml-syntax']],
    [(value) => `#cloud-config\na:${value}\n`, ['snippet-yaml-syntax']],
    [(value) => Fn.base64encode(value), ['snippet-base64']],
    [(value) => `version: v1alpha1\n---\n${Fn.yamlencode(value)}\n`, []],
    [(value) => `version: v1alpha1\n${value}\nb: 2\n`, ['snippet-unquoted-token']],
    [(value) => `{\n\t"ignition": {"a": ${Fn.jsonencode(value)}}}`, ['snippet-encoded-token']],
    [(value) => `## template: jinja\n#!/bin/sh\necho {{ a }}: ${value}\n`, []],
    [(value) => `${JINJA}fqdn: ${value}\nlocale: {{ c }}\n`, []],
    [(value) => `${JINJA}fqdn: {{ b }}-${value}\n`, ['snippet-unquoted-token']],
    [(value) => `${JINJA}{% set a = "${value}" %}\n`, ['snippet-unquoted-token']],
    [(value) => `${JINJA}a: |\n  ${value}\n{% if b %}\n  c\n{% endif %}\n`, ['snippet-unquoted-token']],
  ])('text with a token, case %#', (text, expected) => {
    const findings = findingsOf((stack) =>
      snippet(stack, SnippetContent.fromText(text(new TerraformVariable(stack, 'value', {}).stringValue))),
    );
    expect(ruleIds(findings)).toEqual(expected);
  });
});

test.each([
  ...[
    'passwd: x',
    'hashed_passwd: x',
    'chpasswd:',
    '"password": "x"',
    'export API_KEY=x',
    'K3S_TOKEN=x',
    'secret_key: x',
  ],
  ...[
    '-----BEGIN RSA PRIVATE KEY-----',
    'up --authkey x',
    'https://me:x@example.com',
    'Authorization: Bearer x',
  ],
  ...['DB_PASS=x', 'MYSQL_PWD=x', 'activation-key: x', 'machine a login b password x', 'requirepass x'],
  ...['sshpass -p x', 'curl -u me:x', 'mysql -u root -px', "CREATE USER a IDENTIFIED BY 'x'", 'glpat-x'],
  ...['docker login -u me -p x registry', '[docker, login, -u, me, -p, x]', 'netbird up --setup-key x'],
  ...['k3s agent -t x', '- k3s\n- agent\n- -t\n- x', 'k3s server --agent-token x', 'pro attach x'],
  ...[
    'curl https://hooks.slack.com/services/x',
    'https://discord.com/api/webhooks/1/x',
    'https://hc-ping.com/x',
  ],
])('%s appears secret', (text) => expect(appearsSecret(text)).toBe(true));

test.each([
  'lock_passwd: false',
  'ssh_pwauth: false',
  'sudo: ALL=(ALL) NOPASSWD:ALL',
  'ssh_authorized_keys: [a]',
  'PasswordAuthentication no',
  'bypass: true',
  'journalctl -u nginx',
  'docker run -p 80:80 nginx',
  'mkdir -p /etc/rancher/k3s',
  'https://example.com/key.gpg',
])('%s does not appear secret', (text) => expect(appearsSecret(text)).toBe(false));

describe('the construct', () => {
  test.each([
    ...['a/b.yaml', 'a b', 'a,b', '.a', '-a', '$(a)', 'é', ''].map((fileName) => [
      { fileName },
      'must consist of',
    ]),
    [{ fileName: 'a'.repeat(256) }, 'longer than 255'],
    [{ fileName: 'a', hashInName: true }, 'cannot be combined'],
    [{ fileMode: 'rwx' }, 'must be octal'],
    [{ datastoreId: 'local:snippets' }, 'not a datastore id'],
    [{ additionalNodeNames: ['pve'] }, 'named twice'],
    [{ content: '#cloud-config' }, 'must be a SnippetContent'],
    [
      { role: HOOK_SCRIPT, content: SnippetContent.multipart([SnippetContent.fromText('#!')]) },
      'can be multipart',
    ],
  ])('refuses misuse, case %#', (props, message) =>
    expect(() => snippet(newStack(), {}, props)).toThrow(message),
  );

  test('names a file that it cannot read', () => {
    expect(() => SnippetContent.fromFile('absent.yaml')).toThrow('Cannot read the snippet absent.yaml');
  });

  test('default names differ by stack and construct, even where their readable parts agree', () => {
    const name = (stack: string, id: string) => snippet(newStack(stack), {}, { id }).fileName;
    const names = [
      name('a', 'b-c'),
      name('a-b', 'c'),
      name('b', 'b-c'),
      name('a', 'b c'),
      name('a', 'é'.repeat(300)),
    ];
    expect(new Set(names).size).toBe(names.length);
    for (const each of names) expect(each).toMatch(/^\w[\w.-]{0,254}$/);
  });

  test('the default name, the addresses and the trigger are frozen', () => {
    const stack = newStack();
    const data = snippet(stack, {}, { additionalNodeNames: ['pve2'] });
    data.replaceOnChange(vm(stack));
    const { resource } = JSON.parse(Testing.synth(stack));
    expect([
      data.fileName,
      Object.keys(resource.proxmox_virtual_environment_file),
      resource.terraform_data.data_trigger_E6DFA19B,
    ]).toEqual([
      'main-data-aca9ae.yaml',
      ['data_file-pve2_C955315D', 'data_file_5845E27F'],
      { triggers_replace: { content: `\${"${data.contentHash}"}` } },
    ]);
  });

  test('replaceOnChange keeps other triggers, and refuses another stack', () => {
    const stack = newStack();
    const guest = vm(stack, {}, { lifecycle: { replaceTriggeredBy: ['terraform_data.own'] } });
    for (const id of ['a', 'b']) snippet(stack, {}, { id }).replaceOnChange(guest);
    expect(
      guest.toTerraform().resource.proxmox_virtual_environment_vm.vm.lifecycle.replace_triggered_by,
    ).toHaveLength(3);
    const elsewhere = vm(new TerraformStack(stack.node.root, 'other'));
    expect(() => snippet(stack, {}).replaceOnChange(elsewhere)).toThrow('in another stack');
  });

  test("the user's provider keeps its pin and its alias, and one that will not do is named", () => {
    const synth = (options) => {
      const stack = newStack();
      snippet(stack, {}, { provider: new Provider(stack, { alias: 'lab' }, options) });
      return JSON.parse(Testing.synth(stack, true));
    };
    const { terraform, resource, data } = synth({});
    expect(terraform.required_providers.proxmox.version).toBe('0.111.1');
    const blocks = [resource.proxmox_virtual_environment_file, data.proxmox_datastores].flatMap(
      Object.values,
    );
    expect(blocks.map(({ provider }) => provider)).toEqual(['proxmox.lab', 'proxmox.lab']);
    expect(() => synth({ version: '0.78.0' })).toThrow('0.100.0 or later');
    expect(() => synth({ source: 'Telmate/proxmox' })).toThrow('uses Telmate/proxmox');
  });
});
