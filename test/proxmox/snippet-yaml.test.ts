import { Fn, TerraformVariable, Token } from 'cdktf';
import { SnippetContent, SnippetRole, Suppressions } from 'cdktf-groundwork';
import fc from 'fast-check';
import { writeYaml } from '../../src/proxmox/snippets/write-yaml';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { writeFiles } from '../support/files';
import { readMultipart, readYaml } from './support/pyyaml';
import { testProviderMirror, withTestProvider } from './support/site';
import { AWKWARD_FILES, snippet } from './support/snippet-scenarios';

const LOOKALIKES = [
  ...[
    'on',
    'Off',
    'y',
    'NO',
    '~',
    'null',
    '',
    '0644',
    '0o644',
    '0x1f',
    '0b1',
    '22:22',
    '52:54:00:12:34:56',
    '1_000',
  ],
  ...[
    '1.10',
    '1e3',
    '.inf',
    '.5',
    '2027-01-02',
    '=',
    '<<',
    'a: b',
    'a #b',
    '- a',
    '*a',
    '&a',
    '!a',
    '%a',
    '@a',
    '`a`',
  ],
  ...[
    '[a]',
    '{a}',
    '|',
    '>',
    '? a',
    '---',
    '...',
    ' a',
    'a ',
    '"',
    "'",
    '\\',
    '${A}',
    '$${A}',
    '%{ if }',
    '$',
  ],
  ...[
    'a\nb',
    'a\nb\n',
    'a\n\n',
    '\na',
    ' a\nb',
    'a\n  \n b\n',
    'a\n\tb\n',
    'a\r\nb',
    'a\n---\n# b\n',
    'x\nkey: value',
  ],
  ...['\x7f', 'a\x85b', '\x9b', '\u2028', '\ufeff', '\uffff', '\x1b[0m', 'é😀', 'word '.repeat(40)],
];

beforeAll(testProviderMirror, BUILD_TIMEOUT);

describe('objects', () => {
  test('YAML 1.1 reads back strings that look like something else, as values, keys and items', async () => {
    const strings = [...LOOKALIKES, 'e\u0301', '\n\u0303', '\0', 'k'.repeat(2000)];
    const objects = strings.map((text) => ({ value: text, [text]: { nested: [text, [text], { text }] } }));
    const written = objects.map(writeYaml);
    expect(await readYaml(...written)).toEqual(objects);
    expect(written.filter((text) => text !== text.normalize())).toEqual([]);
  });

  test('YAML 1.1 reads back arbitrary data', async () => {
    const stringUnit = fc.oneof(
      fc.constantFrom(...LOOKALIKES, '\n', ' '),
      fc.string({ unit: 'binary', maxLength: 2 }),
    );
    const data = fc.sample(fc.jsonValue({ stringUnit, maxDepth: 3 }), { seed: 5, numRuns: 400 });
    const objects = JSON.parse(JSON.stringify([...data, 1e21, 1e-7, -2.5e-10].map((value) => ({ value }))));
    expect(await readYaml(...objects.map(writeYaml))).toEqual(objects);
  });

  test('the layout is fixed, since a changed byte makes a guest run its first boot again', () => {
    const config = {
      a: undefined,
      packages: ['git'],
      files: [{ mode: '0644', content: 'x\n\ny\n', more: {} }],
      on: 1,
    };
    expect(writeYaml(config)).toBe(
      'packages:\n  - git\nfiles:\n  - mode: "0644"\n    content: |\n      x\n\n      y\n    more: {}\n"on": 1\n',
    );
  });

  test('what YAML cannot hold is refused', () => {
    const circular: any = {};
    circular.left = circular.right = circular;
    expect(() => SnippetContent.cloudConfig(circular)).toThrow('circular');
    expect(() => SnippetContent.cloudConfig({ a: new Map() })).toThrow('Map cannot be written');
    expect(() => SnippetContent.cloudConfig({ a: NaN })).toThrow('NaN cannot be written');
    expect(() => SnippetContent.cloudConfig({ a: ['x', ...Token.asList(Fn.tolist(['y']))] })).toThrow(
      'Fn.concat',
    );
  });
});

describe.each([{ engine: 'terraform' }, { engine: 'tofu', hcl: true }] as const)(
  'tokens with $engine',
  (options) => {
    test("no value breaks the YAML, in an object, in text or in a message's part", async () => {
      const site = await withTestProvider(options);
      const text = (value: string) =>
        `#cloud-config\n# for ${value}\nplain: ${value}\nsingle: 'it''s ${value}'\ndouble: "${value}"\nflow: [a${value}, b]\n` +
        `block: |\n  $A \${B}${value}\n  end\n\nfolded: >-\n  ${value}\n  end\nlast: on\n`;
      site.synth((stack) => {
        Suppressions.of(stack).add('cloudinit-unknown-key', 'The keys name the cases.');
        const variable = (name: string) => new TerraformVariable(stack, name, {});
        const [texts, port, keys, labels, flag] = ['texts', 'port', 'keys', 'labels', 'flag'].map(variable);
        const values = LOOKALIKES.map((_, index) => Token.asString(Fn.lookupNested(texts.value, [index])));
        const object = {
          values: values.map((value) => ({ whole: value, within: `$${value}\n\${A}`, [`k${value}`]: 1 })),
          port: port.numberValue,
          address: `host-${port.numberValue}`,
          keys: keys.listValue,
          labels: Token.asAnyMap(labels.value),
          flag: flag.booleanValue,
        };
        const all = Fn.join('', texts.listValue);
        snippet(stack, object, { id: 'object', fileName: 'object' });
        snippet(stack, SnippetContent.fromText(text(all)), { id: 'text', fileName: 'text' });
        const whole = SnippetContent.fromText(`#cloud-config\n${Fn.yamlencode(labels.value)}`);
        const script = SnippetContent.fromText(`#!/bin/sh\necho \${A} ${all}`);
        snippet(stack, SnippetContent.multipart([SnippetContent.fromText(text(all)), whole, script]), {
          fileName: 'parts',
        });
        const network = { id: 'network', fileName: 'network', role: SnippetRole.NETWORK_DATA };
        snippet(
          stack,
          SnippetContent.fromText(`version: 2\nmtu: ${port.numberValue}\nname: ${all}\n`),
          network,
        );
      });
      const variables = {
        texts: LOOKALIKES,
        port: 22,
        keys: ['on', '\x7f'],
        labels: { no: '0644' },
        flag: true,
      };
      writeFiles(site.project.stackFolder, { 'terraform.tfvars.json': JSON.stringify(variables) });
      await site.project.apply();

      const read = (name: string) => site.cluster.read(`local:snippets/${name}`);
      const parts = await readMultipart(read('parts'));
      const [object, fromText, network, part, whole] = await readYaml(
        ...['object', 'text', 'network'].map(read),
        parts[0][1],
        parts[1][1],
      );
      const { texts, ...others } = variables;
      const values = texts.map((value) => ({ whole: value, within: `$${value}\n\${A}`, [`k${value}`]: 1 }));
      expect(object).toEqual({ values, address: 'host-22', ...others });
      const all = texts.join('');
      expect(fromText).toEqual({
        plain: all,
        single: `it's ${all}`,
        double: all,
        flow: [`a${all}`, 'b'],
        block: `$A \${B}${all}\nend\n`,
        folded: `${all} end`,
        last: true,
      });
      expect(network).toEqual({ version: 2, mtu: 22, name: all });
      expect([part, whole]).toEqual([fromText, variables.labels]);
      expect(parts[2][1].toString()).toBe(`#!/bin/sh\necho \${A} ${all}`);
    });

    test('no value breaks a jinja template, a Talos config or Ignition', async () => {
      const site = await withTestProvider(options);
      const value = 'a: "b"\n{{ c }} {{{% d %} {#{{{{ e';
      site.project.env.TF_VAR_text = value;
      site.synth((stack) => {
        Suppressions.of(stack).add('cloudinit-unknown-key', 'The keys name the cases.');
        const { stringValue: token } = new TerraformVariable(stack, 'text', {});
        const texts = {
          jinja:
            `## template: jinja\n#cloud-config\nown: {{ v1["a"] }}\n{% if v1 %}\nplain: ${token}\n` +
            `block: |\n  ${token}\n{% endif %}\nlast: 1\n`,
          talos: `version: v1alpha1\nplain: ${token}\n---\n${Fn.yamlencode({ whole: token })}`,
          ignition: `{\n\t"ignition": {"version": "3.4.0"},\n\t"text": "${token}"\n}`,
        };
        for (const [id, text] of Object.entries(texts))
          snippet(stack, SnippetContent.fromText(text), { id, fileName: id });
      });
      await site.project.apply();

      const read = (name: string) => site.cluster.read(`local:snippets/${name}`).toString();
      const markup = /\{[{%#].*/g;
      expect(read('jinja').match(markup)).toEqual(['{{ v1["a"] }}', '{% if v1 %}', '{% endif %}']);
      expect(await readYaml(read('jinja').replace(markup, ''), ...read('talos').split('---\n'))).toEqual([
        { own: null, plain: value, block: `${value}\n`, last: 1 },
        { version: 'v1alpha1', plain: value },
        { whole: value },
      ]);
      expect(JSON.parse(read('ignition')).text).toBe(value);
    });
  },
);

test("a MIME parser gets each part's type and exact bytes", async () => {
  const site = await withTestProvider();
  const files = {
    ...AWKWARD_FILES,
    boundary: '#cloud-boothook\n--groundwork-part\n',
    jinja: '## template: jinja\n#!/bin/sh\n',
  };
  site.project.write(files);
  await site.deploy((stack) =>
    snippet(stack, SnippetContent.multipart(Object.keys(files).map(SnippetContent.fromFile)), {
      fileName: 'parts',
    }),
  );
  const [script, config] = ['text/x-shellscript', 'text/cloud-config'];
  const types = [
    script,
    config,
    script,
    config,
    script,
    script,
    'application/gzip',
    'text/cloud-boothook',
    'text/jinja2',
  ];
  expect(await readMultipart(site.cluster.read('local:snippets/parts'))).toEqual(
    Object.values(files).map((content, index) => [types[index], Buffer.from(content)]),
  );
});
