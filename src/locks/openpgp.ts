/** Verifies a publisher's signature. Only `groundwork lock` loads this. */
import * as fs from 'node:fs';
import { Readable } from 'node:stream';
import type * as OpenPgp from 'openpgp' with { 'resolution-mode': 'import' };
import { errorMessage, UserError } from '../common/errors';

// Its types are those of an ES module, so TypeScript refuses a plain import of its CommonJS build.
const openpgp = require('openpgp') as typeof OpenPgp;

const KEY_BLOCK = /-----BEGIN PGP PUBLIC KEY BLOCK-----[^]*?-----END PGP PUBLIC KEY BLOCK-----/g;

/** Extending a key's life replaces its self-signature by one that is newer than what the key has signed. */
const config = { allowInsecureVerificationWithReformattedKeys: true };

type Verified = Awaited<ReturnType<typeof openpgp.verify>>['signatures'];

/** The keys that the app trusts. Each method returns the fingerprint of the one that signed, or throws. */
export class Keyring {
  static async read(publicKey: string): Promise<Keyring> {
    // A key in a program's source is often indented.
    const blocks = publicKey.replace(/^[ \t]+/gm, '').match(KEY_BLOCK) ?? [publicKey];
    const read = (armoredKeys: string) => reading('publicKey', openpgp.readKeys({ armoredKeys }));
    return new Keyring((await Promise.all(blocks.map(read))).flat());
  }

  private constructor(private readonly keys: OpenPgp.Key[]) {}

  /** Also returns the text that the signature covers. Anything around that is not the publisher's word. */
  async verifyClearSigned(file: Buffer): Promise<{ text: string; signer: string }> {
    const cleartextMessage = new TextDecoder().decode(file);
    if (!cleartextMessage.includes('-----BEGIN PGP SIGNED MESSAGE-----')) {
      throw new UserError(
        'The checksum file is not clear-signed. Give the URL of its signature as signatureUrl.',
      );
    }
    const message = await reading(
      'The clear-signed checksum file',
      openpgp.readCleartextMessage({ cleartextMessage }),
    );
    const { data, signatures } = await openpgp.verify({ message, verificationKeys: this.keys, config });
    return { text: data, signer: await this.signerAmong(signatures) };
  }

  async verifyBytes(bytes: Buffer, detached: Buffer): Promise<string> {
    const message = await openpgp.createMessage({ binary: bytes });
    const signature = await readSignature(detached);
    const { signatures } = await openpgp.verify({ message, signature, verificationKeys: this.keys, config });
    return this.signerAmong(signatures);
  }

  async verifyFile(file: string, detached: Buffer): Promise<string> {
    const signature = await readSignature(detached);
    const binary = Readable.toWeb(fs.createReadStream(file)) as OpenPgp.WebStream<Uint8Array>;
    const message = await openpgp.createMessage({ binary });
    const { data, signatures } = await openpgp.verify({
      message,
      signature,
      verificationKeys: this.keys,
      config,
      format: 'binary',
    });
    // The library holds every chunk until its caller has read that too.
    const [signer] = await Promise.all([
      this.signerAmong(signatures),
      (data as ReadableStream).pipeTo(new WritableStream()),
    ]);
    return signer;
  }

  /** Publishers sign with an old key and a new one while they change over, so one good signature is enough. */
  private async signerAmong(signatures: Verified): Promise<string> {
    const problems = [];
    for (const { keyID, verified } of signatures) {
      const name = keyID.toHex().toUpperCase();
      const key = this.keys.find((candidate) => candidate.getKeys(keyID).length > 0);
      if (!key) {
        problems.push(`It was made by the key ${name}, which publicKey does not hold.`);
        continue;
      }
      try {
        await verified;
        // The signer chooses the signature's date, so the key must be good today as well.
        await key.getSigningKey(keyID);
        return key.getFingerprint().toUpperCase();
      } catch (error) {
        problems.push(`Checked against the key ${name}: ${errorMessage(error)}.`);
      }
    }
    throw new UserError(
      `The publisher's signature cannot be verified. ${problems.join(' ') || 'The file holds none.'}`,
    );
  }
}

function readSignature(file: Buffer): Promise<OpenPgp.Signature> {
  const signature = file.includes('-----BEGIN PGP')
    ? openpgp.readSignature({ armoredSignature: new TextDecoder().decode(file) })
    : openpgp.readSignature({ binarySignature: file });
  return reading('The file at signatureUrl', signature);
}

async function reading<T>(what: string, parsed: Promise<T>): Promise<T> {
  try {
    return await parsed;
  } catch (error) {
    throw new UserError(`${what} cannot be read as OpenPGP data of that kind: ${errorMessage(error)}.`);
  }
}
