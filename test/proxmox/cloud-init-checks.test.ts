import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformVariable } from 'cdktf';
import { CloudInitDisk, SnippetContent, SnippetRole } from 'cdktf-groundwork';
import { readDocument } from '../../src/proxmox/cloud-init/read-document';
import { memberOf } from '../../src/proxmox/cloud-init/yaml-tree';
import { checkContent } from '../../src/proxmox/snippets/content-rules';
import { temporaryFolder, writeFiles } from '../support/files';
import { run, succeeded } from '../support/run';
import { root } from '../support/tools';
import { findingsOf, ruleIds } from './support/bindings';
import { accepts, documentedExamples, modesOf, mutantsOf, typesOf } from './support/cloud-init';
import { snippet } from './support/snippet-scenarios';

const { cases } = JSON.parse(fs.readFileSync(path.join(__dirname, 'cloud-init-mistakes.json'), 'utf8'));
const partOf = (text: string) => ({ bytes: Buffer.from(text), values: [], origin: 'text' as const });
const check = (text: string, role: any = 'user-data') => checkContent(partOf(text), role);
const config = (body: string) => check(`#cloud-config\n${body}\n`);
const hasError = (findings) => findings.some(({ severity }) => severity === 'error');
const said = (findings) => findings.map(({ message, remedy }) => `${message} ${remedy}`).join('\n');

test.each<any>(cases)('$finding', ({ role, text, ruleId, line, says }) => {
  const file = path.join(temporaryFolder(), 'data.yaml');
  writeFiles(path.dirname(file), { 'data.yaml': text });
  const findings = findingsOf((stack) =>
    snippet(stack, SnippetContent.fromFile(file), { role: SnippetRole[role] }),
  );
  expect(findings).toMatchObject([{ ruleId, line }]);
  expect(said(findings)).toContain(says);
});

describe("beside Debian's cloud-init", () => {
  let examples: Record<string, string>;
  beforeAll(async () => (examples = await documentedExamples()));

  test('its documented examples raise nothing, but for their own slips', () => {
    // Some files list alternatives under one key, and later releases deprecate some keys.
    const expected = ['snippet-duplicate-key', 'cloudinit-deprecated-key'];
    const raised = Object.values(examples).flatMap((text) =>
      check(text).filter(({ ruleId }) => !expected.includes(ruleId)),
    );
    expect(Object.keys(examples).length).toBeGreaterThan(100);
    // No module reads these keys.
    expect([...new Set(raised.map(({ ruleId, subject }) => `${ruleId} ${subject}`))].sort()).toEqual(
      ['debconf_selections', 'packages_update', 'packages_upgrade'].map(
        (key) => `cloudinit-unknown-key ${key}`,
      ),
    );
  });

  test('a spoilt example gives a finding where the schema refuses it, and no error where it does not', async () => {
    const configs = Object.values(examples).filter((text) => /^#cloud-config\s/.test(text));
    const mutants = (await mutantsOf(configs)).map((mutant) => ({
      ...mutant,
      findings: check(mutant.text).filter(({ ruleId }) => ruleId !== 'cloudinit-deprecated-key'),
    }));
    const missed = mutants.filter(({ isValid, findings }) => !isValid && findings.length === 0);
    const alarms = mutants.filter(({ isValid, findings }) => isValid && hasError(findings));
    expect(mutants.length).toBeGreaterThan(800);
    // We do not tell whole numbers, or an item's position, and later releases take the others.
    const tooFine = /layout\[|^rh_subscription.org|^user without name|without baseurl/;
    expect(missed.map((each) => each.path).filter((where) => !tooFine.test(where))).toEqual([]);
    // There the schema takes anything, although the module does not.
    const leftOpen = /^groups\[|run_ansible\[\d\](.become_user)? of|^vendor_data.enabled/;
    expect(alarms.map((each) => each.path).filter((where) => !leftOpen.test(where))).toEqual([]);
  });

  test('a scalar has the type that its parser gives it', async () => {
    const scalars =
      'y n yes No ON oFF ~ null 0 08 0644 0o644 0x1F 1_000 22:22 22:62 52:54:00:12:34:56 02:54:00:12:34:56 1.10 1e3 1.0e+3 .5 1.2.3 2030-01-02 2030-1-2 "1" -5 +5 10.0.0.1'.split(
        ' ',
      );
    const kinds = {
      str: 'text',
      bool: 'boolean',
      int: 'number',
      float: 'number',
      NoneType: 'null',
      date: 'date',
    };
    const ours = scalars.map(
      (each) => memberOf(readDocument(partOf(`a: ${each}`), 'meta-data')!.root, 'a')!.kind,
    );
    expect(ours).toEqual((await typesOf(scalars)).map((type) => kinds[type]));
  });

  test('permissions are an error exactly where the file gets another mode than was meant', async () => {
    const meant = {
      644: 0o644,
      600: 0o600,
      400: 0o400,
      440: 0o440,
      444: 0o444,
      755: 0o755,
      777: 0o777,
      4755: 0o4755,
      '0644': 0o644,
      '"644"': 0o644,
      '"0755"': 0o755,
      '0o600': 0o600,
      420: 0o644,
      384: 0o600,
      493: 0o755,
      256: 0o400,
      'rw-r--r--': 0o644,
      '"0999"': 0,
    };
    const values = Object.keys(meant);
    const modes = await modesOf(values);
    expect(
      values.filter((value) => hasError(config(`write_files: [{path: /a, permissions: ${value}}]`))),
    ).toEqual(values.filter((value, index) => modes[index] !== meant[value]));
  });

  test('runcmd is an error exactly where no script can be made of it', async () => {
    const values = [
      '[ls]',
      '[[sleep, 5]]',
      '[ls, ~]',
      '["a: b"]',
      '[a: b]',
      '[true]',
      '[5]',
      'ls',
      '{a: b}',
      '[]',
    ];
    const works = await accepts('runcmd', values);
    expect(values.filter((value) => hasError(config(`runcmd: ${value}`)))).toEqual(
      values.filter((_, at) => !works[at]),
    );
  });

  test('network data is an error exactly where no network state can be made of it', async () => {
    const v1 = (entry: string) => `{version: 1, config: [${entry}]}`;
    const eth = (subnet: string) =>
      v1(`{type: physical, name: eth0, mac_address: "52:54:00:12:34:56", subnets: [${subnet}]}`);
    const texts = [
      eth('{type: dhcp}'),
      eth(
        '{type: static, address: 10.0.0.2, netmask: 255.255.255.0, gateway: 10.0.0.1, dns_nameservers: [10.0.0.1]}',
      ),
      eth('{type: static}'),
      v1('{type: physical}'),
      v1('{name: eth0}'),
      v1('{type: ethernet, name: eth0}'),
      v1('{type: vlan, name: v, vlan_link: eth0}'),
      v1('{type: nameserver, address: 10.0.0.1, search: [example.com]}'),
      v1('{type: route, destination: 10.1.0.0/16, gateway: 10.0.0.1}'),
      '{version: 1}',
      '{version: "2", ethernets: {}}',
      '{version: 3, ethernets: {}}',
      'network: {version: 2, ethernets: {eth0: {dhcp4: yes, addresses: [10.0.0.2/24], gateway4: 10.0.0.1}}}',
      '{version: 2, ethernets: [eth0]}',
      '{version: 2, ethernets: {eth0: {addresses: 10.0.0.2/24}}}',
      '{version: 2, ethernets: {eth0: {nameservers: [10.0.0.1]}}}',
      '{version: 2, ethernets: {eth0: {routes: [{via: 10.0.0.1}]}}}',
    ];
    const works = await accepts('network', texts);
    expect(texts.filter((text) => hasError(check(text, 'network-data')))).toEqual(
      texts.filter((_, at) => !works[at]),
    );
  });
});

test.each([
  ['users: [{name: a, sshAuthorizedKeys: [k]}]', 'unknown-key', 'Did you mean "ssh_authorized_keys"?'],
  ['preferFqdnOverHostname: true', 'unknown-key', '"prefer_fqdn_over_hostname"'],
  ['users:\n- name: a\n  runcmd: [ls]', 'unknown-key', 'top level'],
  ['constructor: 1', 'unknown-key', 'no key constructor'],
  ['users: [{name: a, ssh-authorized-keys: [k]}]', 'deprecated-key', 'Use "ssh_authorized_keys"'],
  ['users: [{name: a, lock_passwd: "false"}]', 'wrong-value', 'counts as true'],
  ['runcmd: [[chmod, 0644, /a]]', 'wrong-value', 'runcmd[0][1] takes text, not a number'],
  ['keyboard: {layout: no}', 'wrong-value', 'not a boolean'],
  ['power_state: {mode: rebot}', 'wrong-value', 'Did you mean "reboot"?'],
  ['hostname: a\rruncmd: ls', 'wrong-value', 'line 3'],
  ['packages:', 'doubtful-value', 'is empty'],
  ['write_files:\n- &a {path: /a, permissions: 644}\n- {<<: *a, content: b}', 'wrong-value', 'mode 1204'],
])('%j is a cloudinit-%s', (body, rule, words) => {
  expect(ruleIds(config(body) as any)).toEqual([`cloudinit-${rule}`]);
  expect(said(config(body))).toContain(words);
});

test.each([
  ['network-data', '{version: 2, ethernets: {a: {match: {macaddress: 52:54:00:12:34:56}}}}', ['wrong-value']],
  [
    'network-data',
    '{version: 2, ethernets: {a: {addresses: [10.0.0.2], setName: b}}}',
    ['doubtful-value', 'unknown-key'],
  ],
  ['network-data', '#cloud-config\nnetwork: {config: disabled}', []],
  ['network-data', '{version: 2, ethernets: {a: {dhcp4: "no", addresses: [{10.0.0.2/24: {label: b}}]}}}', []],
  ['network-data', 'instance-id: a', ['wrong-role']],
  ['meta-data', '{instanceId: a, local-hostname: b, mine: c}', ['unknown-key']],
  ['meta-data', '#cloud-config\nruncmd: [ls]', ['wrong-role']],
  [
    'user-data',
    '## template: jinja\n#cloud-config\npackages: {{ a }}\nusers:\n{% include "b" %}\nruncmd: ls',
    ['wrong-value'],
  ],
])('%s %j', (role, text, rules) =>
  expect(ruleIds(check(text, role) as any)).toEqual(rules.map((rule) => `cloudinit-${rule}`)),
);

test('no finding quotes a value', () => {
  const findings = config(
    'runcmd:\n- "echo hunter2": hunter2\nssh_pwauth: hunter2\npassword: [hunter2]\nchpasswd: hunter2',
  );
  expect(findings).toHaveLength(4);
  expect(JSON.stringify(findings)).not.toContain('hunter2');
});

test.each(['users: [{name: a, passwd:hidden}]', 'chpasswd:\n  root=hidden: 1', 'password: "a\\Uhidden12"'])(
  'no finding quotes the value that has slipped out of place in %j',
  (body) => {
    const findings = config(body);
    expect(findings).toHaveLength(1);
    expect(JSON.stringify(findings)).not.toContain('hidden');
  },
);

test('a token stands for any value, and the rest is still checked', () => {
  const findings = findingsOf((stack) => {
    const { stringValue: text, listValue, numberValue, value } = new TerraformVariable(stack, 'any', {});
    snippet(stack, {
      packages: listValue,
      package_update: value,
      users: [{ [text]: 'a' }, text],
      write_files: [{ path: `/etc/${text}`, permissions: text, encoding: `gz+${text}` }],
      power_state: { mode: text, timeout: numberValue },
      ssh_authorized_keys: `ssh-ed25519 ${text}`,
    });
  });
  expect(findings.map(({ message }) => message)).toEqual(['ssh_authorized_keys takes a list, not text.']);
});

test('a part of a multipart may leave a required key to another', () => {
  const parts = [
    { power_state: { mode: 'reboot' } },
    { power_state: { delay: 1 }, users: [{ shell: '/bin/sh' }] },
  ];
  const findings = findingsOf((stack) =>
    snippet(stack, SnippetContent.multipart(parts.map(SnippetContent.cloudConfig))),
  );
  expect(findings).toMatchObject([{ ruleId: 'cloudinit-missing-key', subject: 'users[0]' }]);
});

test('a CloudInitDisk has the same checks', () => {
  const findings = findingsOf(
    (stack) =>
      new CloudInitDisk(stack, 'seed', {
        nodeName: 'pve',
        datastoreId: 'local',
        userData: SnippetContent.cloudConfig({ writeFiles: [], runcmd: ['a'] }),
        vendorData: SnippetContent.cloudConfig({ runcmd: ['b'] }),
        networkData: SnippetContent.yaml({ ethernets: {} }),
      }),
  );
  expect(findings.map(({ constructPath, ruleId }) => `${constructPath} ${ruleId}`).sort()).toEqual([
    'main/seed/file guest-vendor-setting-lost',
    'main/seed/network-data cloudinit-missing-key',
    'main/seed/user-data cloudinit-unknown-key',
  ]);
});

test('aliases that multiply, and thousands of mistakes, give few findings', () => {
  const many = (item: string) => `[${Array(2000).fill(item).join(', ')}]`;
  expect(config(`mounts: [&a ${many('{}')}, ${many('*a').slice(1)}`)).toHaveLength(25);
});

test('importing the library loads neither the YAML parser nor the checks', async () => {
  const script = `require(${JSON.stringify(root)}); console.log(Object.keys(require.cache).join('\\n'))`;
  const loaded = succeeded(await run(process.execPath, ['-e', script])).stdout.split('\n');
  expect(loaded.filter((file) => /proxmox\/on-first-use/.test(file))).toHaveLength(1);
  expect(loaded.filter((file) => /node_modules\/yaml\/|proxmox\/(checks|cloud-init)\//.test(file))).toEqual(
    [],
  );
});
