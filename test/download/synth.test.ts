import * as fs from 'node:fs';
import * as path from 'node:path';
import {
  Aspects,
  Fn,
  TerraformDataSource,
  TerraformHclModule,
  TerraformIterator,
  TerraformLocal,
  TerraformOutput,
  TerraformResource,
  TerraformStack,
  TerraformVariable,
} from 'cdktf';
import { Checksum, DownloadedImage, DownloadedImageProps } from 'cdktf-groundwork';
import { withoutCredentials } from '../../src/download/credentials';
import { Project } from '../support/project';
import { engines } from '../support/tools';
import { sha256 } from './support/server';

const url = 'https://example.com/disk.img';
const newImage = (stack: TerraformStack, props: Partial<DownloadedImageProps> = {}, id = 'image') =>
  new DownloadedImage(stack, id, { url, checksum: Checksum.none(), ...props });

function resource(stack: TerraformStack, body: object, terraformResourceType = 'some_image') {
  const made = new TerraformResource(stack, 'vm', { terraformResourceType });
  for (const [key, value] of Object.entries(body)) made.addOverride(key, value);
  return made;
}

function synthesized(define: (stack: TerraformStack) => unknown) {
  const project = new Project();
  project.synth(define);
  return JSON.parse(fs.readFileSync(path.join(project.stackFolder, 'cdk.tf.json'), 'utf8'));
}

test.each<[string, (stack: TerraformStack, file: string) => unknown]>([
  [
    'the module block main/m',
    (stack, file) => new TerraformHclModule(stack, 'm', { source: 'a/b/c', variables: { file } }),
  ],
  ['the locals block main/l', (stack, file) => new TerraformLocal(stack, 'l', `${file}.sig`)],
  ['the output block main/o', (stack, value) => new TerraformOutput(stack, 'o', { value })],
  [
    'the data block main/d',
    (stack, file) =>
      new TerraformDataSource(stack, 'd', { terraformResourceType: 'x_y' }).addOverride('file', file),
  ],
  ['"size" of main/vm', (stack, file) => resource(stack, { size: Fn.lengthOf(Fn.filebase64(file)) })],
  ['"text" of main/vm', (stack, file) => resource(stack, { text: Fn.templatefile(file, { a: 1 }) })],
  ['an override of the stack', (stack, file) => stack.addOverride('locals.file', file)],
  [
    '"for_each" of main/vm',
    (stack, file) => (resource(stack, {}).forEach = TerraformIterator.fromList([file])),
  ],
  [
    '"dynamic" of main/vm',
    (stack, file) => resource(stack, { dynamic: { disk: { for_each: [1], content: { file } } } }),
  ],
])('a use in %s fails at synth, unless the image is always downloaded', (place, use) => {
  expect(() => synthesized((stack) => use(stack, newImage(stack).localPath))).toThrow(
    new RegExp(`main/image is used in ${place}.*alwaysDownload`),
  );
  synthesized((stack) => use(stack, newImage(stack, { alwaysDownload: true }).localPath));
});

test('a use in another stack fails at synth', () => {
  const define = (stack, app) =>
    resource(new TerraformStack(app, 'other'), { file: Fn.abspath(newImage(stack).localPath) });
  expect(() => new Project().synth(define)).toThrow('Declare a DownloadedImage in "other"');
});

test('a use that an aspect adds is wired, and ignoring all changes is kept', () => {
  const config = synthesized((stack) => {
    const { localPath } = newImage(stack);
    const vm = resource(stack, { lifecycle: { ignore_changes: 'all' } });
    Aspects.of(vm).add({ visit: () => vm.addOverride('file', localPath) });
  });
  expect(config.resource.some_image.vm.lifecycle).toMatchObject({
    ignore_changes: 'all',
    replace_triggered_by: expect.arrayContaining(['terraform_data.groundwork-image_some_image_vm_file']),
  });
});

test.each([undefined, true])('create_before_destroy is opt-in for other types: %s', (createBeforeDestroy) => {
  const config = synthesized((stack) => {
    resource(stack, { file: newImage(stack).localPath }).lifecycle = { createBeforeDestroy };
  });
  expect(config.resource.some_image.vm.lifecycle.create_before_destroy).toBe(createBeforeDestroy);
});

test.each<[string, (stack: TerraformStack, id: string) => object, boolean | undefined]>([
  ['a variable', (stack) => ({ note: new TerraformVariable(stack, 'note', {}).stringValue }), true],
  ['a resource', (_, id) => ({ note: id }), undefined],
  [
    'a resource through a local',
    (stack, id) => ({ note: new TerraformLocal(stack, 'note', id).asString }),
    undefined,
  ],
  ['a resource in depends_on', () => ({ depends_on: ['local_file.other'] }), undefined],
  [
    'a resource through its provider',
    (stack, id) => (stack.addOverride('provider.stackit', [{ token: id }]), {}),
    undefined,
  ],
  ['a local from a hand-written file', () => ({ note: '${local.elsewhere}' }), undefined],
])('create_before_destroy of a stackit_image that needs %s', (_, body, expected) => {
  const config = synthesized((stack) => {
    const id = new TerraformResource(stack, 'other', {
      terraformResourceType: 'local_file',
    }).getStringAttribute('id');
    resource(stack, { file: newImage(stack).localPath, ...body(stack, id) }, 'stackit_image');
  });
  expect(config.resource.stackit_image.vm.lifecycle.create_before_destroy).toBe(expected);
});

test.each<[Partial<DownloadedImageProps>, string]>([
  [{ url: 'example.com/disk.img' }, 'main/image: url is not a valid http:// or https:// URL'],
  [{ url: null }, 'main/image: DownloadedImage needs a url'],
  [{ checksum: 'abc' as any }, 'main/image needs a checksum, such as Checksum.sha256(hex)'],
  [{ fallbackUrls: url as any }, 'main/image: fallbackUrls must be of the type list, not string'],
  [{ keepCompressed: 'false' as any }, 'keepCompressed must be of the type boolean, not string'],
  [{ remoteFilename: 'a.xz' } as any, 'has no option "remoteFilename". Did you mean "remoteFileName"?'],
  [{ fallbackUrls: ['ftp://example.com/disk.img'] }, 'A fallback URL is not a valid'],
  [{ checksum: null }, 'needs a checksum'],
  [{ maxConnections: 0 }, 'maxConnections must be a whole number from 1 to 64, not 0'],
  [{ headers: { Range: 'bytes=0-1' } }, 'sets the header "Range" itself'],
  [{ headers: { 'Authorization: secret': '' } }, 'starts with "Authorization" is not valid'],
  [{ remoteFileName: '' }, 'remoteFileName is empty'],
  [{ caCertificate: 'ca.pem' }, 'not the path of its file'],
])('%j is refused at once', (props, message) => {
  expect(() => synthesized((stack) => newImage(stack, props))).toThrow(message);
});

test.each([
  ['"https://host/d.img?Credential=me@project&Signature=secret"', 'It starts with "https://'],
  ['https://me:secret#1@host/d.img', 'percent-encode any / ? or # in its password.'],
  ['host/secret/d.img', 'It does not start with either.'],
  [' ', 'It is empty.'],
])('the bad URL %j gets a cause, and is not repeated', (url, cause) => {
  const define = () => synthesized((stack) => newImage(stack, { url }));
  expect(define).toThrow(cause);
  expect(define).not.toThrow('secret');
});

test('a malformed checksum is refused at once', () => {
  expect(() => Checksum.sha256('a'.repeat(128))).toThrow('64 hexadecimal digits. This has 128 characters');
  expect(() => Checksum.sha512('g'.repeat(128))).toThrow('is not a sha512 checksum');
  expect(() => Checksum.fromUrl('SHA256SUMS')).toThrow('not a valid http:// or https:// URL');
});

test('what replaces or re-creates resources when it changes is frozen', () => {
  const config = synthesized((stack) => resource(stack, { file: newImage(stack).localPath }));
  expect(config.resource.terraform_data).toMatchObject({
    'groundwork-image_some_image_vm_file-record': { input: ['${local.image_unpacking_91A08D9F}'] },
    'groundwork-image_some_image_vm_file': expect.objectContaining({
      triggers_replace: ['${local.image_identity_6FEAECDE}'],
    }),
  });
  expect(Object.values(config.locals)).toContain(
    '${substr(timestamp(), 0, 0)}.terraform/groundwork/image_identity_6FEAECDE/${local.image_identity_6FEAECDE}/disk.img',
  );
});

describe.each(engines)('identities and names, as %s computes them', (engine) => {
  const hex = 'ab'.repeat(32);
  const urls: Array<[url: string, essence: string, fileName: string]> = [
    ['https://me:p@ss@host/a/disk.raw.xz#top', 'https://host/a/disk.raw.xz', 'disk.raw'],
    [
      'https://host/d.img?X-Amz-Date=1&versionId=7&X-Amz-Signature=a/b',
      'https://host/d.img&versionId=7',
      'd.img',
    ],
    ['https://host/d.vhd?sv=2024&sp=r&se=1&sig=abc&snapshot=2', 'https://host/d.vhd&snapshot=2', 'd.vhd'],
    ['https://host/get?sv=2024&sp=2&to=me@host&token=1', 'https://host/get&sv=2024&sp=2&to=me@host', 'get'],
    [' https://host/${x} y.IMG.GZ\n', 'https://host/${x} y.IMG.GZ', '__x__y.IMG'],
    ['https://me:secret@host?id=1', 'https://host&id=1', '_'],
    ['https://host/?id=1', 'https://host/&id=1', '_'],
  ];

  test('are frozen, and the same for a literal and a token', async () => {
    const project = new Project({ engine });
    project.synth((stack) => {
      let count = 0;
      const variable = (value: string) => {
        project.env[`TF_VAR_v${count}`] = value;
        return new TerraformVariable(stack, `v${count++}`, { type: 'string', sensitive: true }).stringValue;
      };
      const described = (props: Partial<DownloadedImageProps>) => {
        const image = newImage(stack, props, `image${count++}`);
        return [(image.node.findChild('identity') as TerraformLocal).fqn, image.fileName];
      };
      const value = [
        ...urls.flatMap(([text]) => [text, variable(text)].map((url) => described({ url }))),
        ...[` SHA256:${hex.toUpperCase()}\n`, variable(` SHA256:${hex.toUpperCase()}\n`)].map((text) =>
          described({ checksum: Checksum.sha256(text) }),
        ),
        described({ checksum: Checksum.sha256(hex), remoteFileName: '../d.gz', keepCompressed: true }),
      ];
      new TerraformOutput(stack, 'images', { value });
    });
    await project.apply();
    const identity = (essence: string) => sha256(essence).slice(0, 32);
    expect(JSON.parse(project.stateText()).outputs.images.value).toEqual([
      ...urls.flatMap(([, essence, fileName]) => Array(2).fill([identity(essence), fileName])),
      ...Array(2).fill([identity(hex), 'disk.img']),
      [identity(`${hex} packed`), '.._d.gz'],
    ]);
    expect(urls.map(([text]) => withoutCredentials(text))).toEqual(urls.map(([, essence]) => essence));
  });
});
