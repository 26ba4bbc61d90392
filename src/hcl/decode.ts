import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { HclError } from './error';
import { MAX_FILE_MEBIBYTES } from './limits';

/** The text of an HCL or JSON file. Throws an `HclError` for its content, and the system's own errors. */
export function readText(file: string): string {
  refuseLarge(fs.statSync(file).size);
  return decodeText(fs.readFileSync(file));
}

/**
 * A byte order mark stays, for the parser to judge. Bytes that are not UTF-8 become lone surrogates,
 * which the parser, like Terraform, accepts in comments only.
 */
export function decodeText(bytes: Buffer): string {
  refuseLarge(bytes.length);
  if (/^(fffe|feff|00|..00)/.test(bytes.toString('hex', 0, 2))) {
    throw new HclError(
      'The file is saved as UTF-16, which Terraform cannot read.',
      "Save it as UTF-8. Windows PowerShell's > and Out-File write UTF-16.",
    );
  }
  return isUtf8(bytes) ? bytes.toString() : bytes.toString().replaceAll('\ufffd', '\udc80');
}

function refuseLarge(size: number): void {
  if (size <= MAX_FILE_MEBIBYTES * 2 ** 20) return;
  throw new HclError(
    `The file is larger than the limit of ${MAX_FILE_MEBIBYTES} MiB.`,
    'Split it, or keep bulk data in a file of its own and read that with file().',
  );
}
