import { execFileSync } from 'node:child_process';
import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import * as fs from 'node:fs';
import * as https from 'node:https';
import * as path from 'node:path';
import { temporaryFolder } from '../../support/files';
import { programOf } from './lock-project';
import { zipOf } from './zip';

/** A provider registry and a network mirror on loopback, for the provider acme/cloud. */
export class Registry {
  readonly requests: string[] = [];
  readonly certificateFile = path.join(temporaryFolder(), 'certificate.pem');
  /** Zips by version and platform. */
  readonly releases = new Map<string, Map<string, Buffer>>();
  host: string;
  private server: https.Server;
  private readonly signer = new PgpSigner();

  get address(): string {
    return `${this.host}/acme/cloud`;
  }

  async start(): Promise<this> {
    const keyFile = `${this.certificateFile}.key`;
    const request =
      'req -x509 -nodes -newkey rsa:2048 -subj /CN=registry -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', this.certificateFile], {
      stdio: 'pipe',
    });
    const tls = { key: fs.readFileSync(keyFile), cert: fs.readFileSync(this.certificateFile) };
    this.server = https.createServer(tls, ({ url }, response) => {
      this.requests.push(url);
      const answer = this.answer(url);
      const isJson = !Buffer.isBuffer(answer);
      response.writeHead(answer ? 200 : 404, {
        'content-type': isJson ? 'application/json' : 'application/zip',
      });
      response.end(isJson ? JSON.stringify(answer ?? {}) : answer);
    });
    await new Promise<void>((resolve) => this.server.listen(0, '127.0.0.1', resolve));
    this.host = `127.0.0.1:${(this.server.address() as any).port}`;
    return this;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  release(version: string, platforms: string[], salt = ''): void {
    const zips = platforms.map(
      (platform) => [platform, zipOf(programOf('cloud', version, platform, salt))] as const,
    );
    this.releases.set(version, new Map(zips));
  }

  private answer(url: string): object | undefined {
    if (url === '/.well-known/terraform.json') return { 'providers.v1': '/v1/' };
    const [, route, ...rest] = url.split('/');
    if (route === 'files') return this.file(rest[0], rest[1]);
    if (route === 'mirror') return this.mirrorAnswer(rest.at(-1).replace('.json', ''));
    if (url !== '/v1/acme/cloud/versions') return this.download(rest[2], rest[4], rest[5]);
    const versions = [...this.releases].map(([version, zips]) => ({
      version,
      protocols: ['5.0'],
      platforms: [...zips.keys()].map((name) => name.split('_')).map(([os, arch]) => ({ os, arch })),
    }));
    return { versions };
  }

  private download(version: string, os: string, arch: string): object | undefined {
    const zip = this.releases.get(version)?.get(`${os}_${arch}`);
    const at = (name: string) => `https://${this.host}/files/${version}/${name}`;
    return (
      zip && {
        protocols: ['5.0'],
        os,
        arch,
        filename: `${os}_${arch}.zip`,
        download_url: at(`${os}_${arch}.zip`),
        shasums_url: at('sums'),
        shasums_signature_url: at('signature'),
        shasum: sha256(zip),
        signing_keys: { gpg_public_keys: [{ ascii_armor: this.signer.armoredKey() }] },
      }
    );
  }

  private mirrorAnswer(name: string): object {
    const objectOf = (keys: Iterable<string>, value: (key: string) => object) =>
      Object.fromEntries([...keys].map((key) => [key, value(key)]));
    if (name === 'index') return { versions: objectOf(this.releases.keys(), () => ({})) };
    const platforms = this.releases.get(name).keys();
    return { archives: objectOf(platforms, (platform) => ({ url: `/files/${name}/${platform}.zip` })) };
  }

  private file(version: string, name: string): Buffer | undefined {
    const zips = this.releases.get(version);
    const sums = Buffer.from(
      [...zips].map(([platform, zip]) => `${sha256(zip)}  ${platform}.zip\n`).join(''),
    );
    if (name === 'sums') return sums;
    return name === 'signature'
      ? this.signer.signature(BINARY_DOCUMENT, sums)
      : zips.get(name.replace('.zip', ''));
  }
}

const sha256 = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

const [BINARY_DOCUMENT, CERTIFICATION] = [0x00, 0x13];
const [RSA, SHA256] = [1, 8];

const bigEndian = (size: number, value: number) =>
  Buffer.from(value.toString(16).padStart(size * 2, '0'), 'hex');
const join = (...parts: Array<Buffer | number[]>) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const packet = (tag: number, body: Buffer) => join([0x81 | (tag << 2)], bigEndian(2, body.length), body);
const integer = (bytes: Buffer) => join(bigEndian(2, bytes.length * 8 - Math.clz32(bytes[0]) + 24), bytes);

/** As much of OpenPGP (RFC 4880) as it takes to sign a release, which the engines insist on. */
class PgpSigner {
  private readonly pair = generateKeyPairSync('rsa', { modulusLength: 2048 });
  private readonly created = bigEndian(4, 1_700_000_000);
  private readonly key: Buffer;

  constructor() {
    const { n, e } = this.pair.publicKey.export({ format: 'jwk' });
    const numbers = [n, e].map((number) => integer(Buffer.from(number, 'base64url')));
    this.key = packet(6, join([4], this.created, [RSA], ...numbers));
  }

  armoredKey(): string {
    const user = Buffer.from('Test registry');
    const certified = join(this.key, [0xb4], bigEndian(4, user.length), user);
    const lines = join(this.key, packet(13, user), this.signature(CERTIFICATION, certified))
      .toString('base64')
      .match(/.{1,64}/g);
    return `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${lines.join('\n')}\n-----END PGP PUBLIC KEY BLOCK-----\n`;
  }

  signature(kind: number, content: Buffer): Buffer {
    const keyId = createHash('sha1').update(this.key).digest().subarray(-8);
    const subpackets = join([5, 2], this.created, [9, 16], keyId, [2, 27, 3]);
    const head = join([4, kind, RSA, SHA256], bigEndian(2, subpackets.length), subpackets);
    const signed = join(content, head, [4, 0xff], bigEndian(4, head.length));
    const digestStart = Buffer.from(sha256(signed).slice(0, 4), 'hex');
    return packet(2, join(head, [0, 0], digestStart, integer(sign('sha256', signed, this.pair.privateKey))));
  }
}
