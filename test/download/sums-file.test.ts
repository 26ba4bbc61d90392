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
    'another name',
    `${sum256}  sub/disk.img\n`,
    /no SHA-256 or SHA-512 sum for "disk.img". It lists sub\/disk.img/,
  ],
  [
    'a line outside the signature',
    signed(`${other256}  other.img`) + `${sum256}  disk.img\n`,
    /It lists other.img\./,
  ],
  ['two sums for one name', `${sum256}  disk.img\n${other256}  disk.img\n`, /several different sha256 sums/],
  ['two bare sums', `${sum256}\n${other256}\n`, /several different/],
  ['only MD5', `${md5}  disk.img\n`, /holds no SHA-256 or SHA-512 sum/],
  ['UTF-16', Buffer.from(`${sum256}  disk.img`, 'utf16le').toString(), /UTF-16/],
  ['a web page', '<html>Sign in</html>', /holds no SHA-256 or SHA-512 sum/],
])('refuses %s', (_, text, cause) => {
  expect(() => findDigest(text, 'disk.img')).toThrow(cause);
});
