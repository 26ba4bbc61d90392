import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { toolPath } from '../../support/tools';

/** The real gpg, with a home of its own. Call `close` to end its agent. */
export class Gpg {
  // Short, since the agent's socket lies in it.
  private readonly home = fs.mkdtempSync(path.join(os.tmpdir(), 'gpg-'));
  private readonly env = { ...process.env, PATH: toolPath, GNUPGHOME: this.home };

  run(args: string[], input: string | Buffer = ''): Buffer {
    const unattended = ['--batch', '--quiet', '--pinentry-mode', 'loopback', '--passphrase', ''];
    return execFileSync('gpg', [...unattended, ...args], { input, env: this.env, stdio: 'pipe' });
  }

  /** Makes a key, and returns its fingerprint. */
  newKey(
    name: string,
    { algorithm = 'ed25519', usage = 'sign', expires = 'never', options = [] } = {},
  ): string {
    this.run([...options, '--quick-generate-key', name, algorithm, usage, expires]);
    return /^fpr:+(\w+):/m.exec(this.run(['--with-colons', '--list-keys', name]).toString())[1];
  }

  publicKey(...keys: string[]): string {
    return this.run(['--export', '--armor', ...keys]).toString();
  }

  sign(content: string | Buffer, key: string, ...options: string[]): Buffer {
    return this.run(['--local-user', key, ...options], content);
  }

  revoke(key: string): void {
    const certificate = fs.readFileSync(path.join(this.home, `openpgp-revocs.d/${key}.rev`), 'utf8');
    this.run(['--import'], certificate.replace(':-----BEGIN', '-----BEGIN'));
  }

  close(): void {
    execFileSync('gpgconf', ['--kill', 'gpg-agent'], { env: this.env });
    fs.rmSync(this.home, { recursive: true, force: true });
  }
}
