import { findDigest } from '../../src/download/sums-file';

const [md5, sum256, other256, sum512, other512] = [
  ['0', 32],
  ['a', 64],
  ['b', 64],
  ['c', 128],
  ['d', 128],
].map(([digit, length]: [string, number]) => digit.repeat(length));
const signed = (text: string) =>
  `-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n${text}\n-----BEGIN PGP SIGNATURE-----\n\niQIzBAEB\n-----END PGP SIGNATURE-----\n`;

const forms = {
  'GNU, binary': [`${other256} *old-disk.img\n${sum256} *disk.img\n${other256} *disk.img.xz\n`, sum256],
  'GNU, text': [`${sum512}  disk.img\n${other512}  diskXimg\n`, sum512],
  'GNU, with ./ and capitals': [`${sum256.toUpperCase()}  ./disk.img`, sum256],
  bare: [`${sum512}\n`, sum512],
  'from standard input': [`${sum256}  -\n`, sum256],
  BSD: [`SHA512 (other.img) = ${other512}\nSHA512 (disk.img) = ${sum512}\n`, sum512],
  OpenSSL: [`SHA3-512(disk.img)= ${other512}\nSHA2-256(disk.img)= ${sum256}\n`, sum256],
  'clear-signed': [signed(`# disk.img: 12 bytes\nSHA256 (disk.img) = ${sum256}`), sum256],
  sectioned: [
    `# MD5 HASH\n${md5}  disk.img\n# BLAKE2B HASH\n${other512}  disk.img\n# SHA512 HASH\n${sum512}  disk.img\n`,
    sum512,
  ],
  'one line that names the build': [`${sum256}  disk-Snapshot20240101.img\n`, sum256],
  'with a path': [`${other256}  _out/other.img\n${sum256}  _out/disk.img\n`, sum256],
  'with a Windows path': [`${other256} *out\\other.img\n${sum256} *out\\disk.img\n`, sum256],
  'two algorithms': [`${sum256}  disk.img\n${sum512}  disk.img\n`, sum512],
};

test.each(Object.entries(forms))('reads the form "%s", however it was saved', (_, [text, hex]) => {
  const algorithm = hex.length === 64 ? 'sha256' : 'sha512';
  for (const saved of [text, text.replaceAll('\n', ' \r\n'), `\ufeff${text}`, `\n${text}\n\n${text}`]) {
    expect(findDigest(saved, 'disk.img')).toEqual({ algorithm, hex });
  }
});

test.each([
  [
    'other names',
    `${sum256}  a.img\n${other256}  mydisk.img\n`,
    /no .* sum for "disk.img". It lists a.img, mydisk.img/,
  ],
  ['one file of another kind', `${sum256}  disk.iso\n`, /It lists disk.iso/],
  [
    'the name in two folders',
    `${sum256}  a/disk.img\n${other256}  b/disk.img\n`,
    /a\/disk.img, b\/disk.img. Choose/,
  ],
  [
    'a line outside the signature',
    signed(`${other256}  other.iso`) + `${sum256}  disk.img\n`,
    /It lists other.iso\./,
  ],
  ['two sums for one name', `${sum256}  disk.img\n${other256}  disk.img\n`, /several different sha256 sums/],
  ['two bare sums', `${sum256}\n${other256}\n`, /several different/],
  ['only MD5', `${md5}  disk.img\n`, /holds no SHA-256 or SHA-512 sum/],
  ['UTF-16', Buffer.from(`${sum256}  disk.img`, 'utf16le').toString(), /UTF-16/],
  ['a web page', '<html>Sign in</html>', /holds no SHA-256 or SHA-512 sum/],
])('refuses %s', (_, text, cause) => {
  expect(() => findDigest(text, 'disk.img')).toThrow(cause);
});

test("the image's URL, or a name with a path, chooses among files of one name", () => {
  const text = `${other256}  ./netboot/gtk/mini.iso\n${sum256}  ./netboot/mini.iso\n${other512}  ./mini.iso\n`;
  const at = (folder: string) => new URL(`https://example.com/images/${folder}/mini.iso`);
  expect(findDigest(text, 'mini.iso', at('netboot')).hex).toBe(sum256);
  expect(findDigest(text, 'mini.iso', at('netboot/gtk')).hex).toBe(other256);
  expect(findDigest(text, './netboot/mini.iso', at('netboot/gtk')).hex).toBe(sum256);
});
