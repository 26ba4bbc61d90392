import * as fs from 'node:fs';
import * as path from 'node:path';
import { Token, Tokenization } from 'cdktf';
import { TOKEN } from '../../cdktf/escape';
import { errorMessage, UserError } from '../../common/errors';
import { SnippetPart } from '../../proxmox/snippets/part';
import { placeholder } from '../../proxmox/snippets/placeholders';
import { checkDepth, isPlainObject, writeYaml } from '../../proxmox/snippets/write-yaml';

const MAX_FILE_MEBIBYTES = 8;

/**
 * What a `SnippetFile` or a file on a `CloudInitDisk` holds.
 *
 * @example
 * const content = SnippetContent.multipart([
 *   SnippetContent.fromFile('base.yaml'),
 *   SnippetContent.fromFile('install.sh'),
 * ]);
 */
export class SnippetContent {
  /** A file, byte for byte. The path is relative to the working directory. */
  static fromFile(path: string): SnippetContent {
    return new SnippetContent([filePart(path)]);
  }

  /**
   * Text as it stands, which may hold tokens. In YAML, a token's value is quoted so that it cannot break
   * the document.
   */
  static fromText(text: string): SnippetContent {
    return new SnippetContent([textPart(text)]);
  }

  /** An object, which may hold tokens, as YAML under the `#cloud-config` header. Its keys are not renamed. */
  static cloudConfig(config: Record<string, unknown>): SnippetContent {
    return new SnippetContent([objectPart(config, '#cloud-config\n')]);
  }

  /** Like `cloudConfig` without the header, for network data and meta data. */
  static yaml(document: Record<string, unknown>): SnippetContent {
    return new SnippetContent([objectPart(document, '')]);
  }

  /**
   * Several cloud-configs and scripts as one MIME message, for user or vendor data. cloud-init joins the
   * cloud-configs' lists. Where two set the same single value, the first wins.
   */
  static multipart(parts: SnippetContent[]): SnippetContent {
    if (!Array.isArray(parts) || parts.length === 0 || !parts.every((part) => part?._parts)) {
      throw new UserError('SnippetContent.multipart needs at least one part, as a list of SnippetContent.');
    }
    return new SnippetContent(
      parts.flatMap((part) => part._parts),
      true,
    );
  }

  /** @internal */
  static _fromPart(part: SnippetPart): SnippetContent {
    return new SnippetContent([part]);
  }

  /** @internal */
  readonly _parts: readonly SnippetPart[];
  /** @internal */
  readonly _isMultipart: boolean;

  private constructor(parts: readonly SnippetPart[], isMultipart = false) {
    this._parts = parts;
    this._isMultipart = isMultipart;
  }
}

function filePart(file: string): SnippetPart {
  if (Token.isUnresolved(file)) {
    throw new UserError("A snippet's file is read at synth, so its path cannot hold a token.");
  }
  try {
    if (fs.statSync(file).size > MAX_FILE_MEBIBYTES * 1024 * 1024) {
      throw new Error(`it is larger than ${MAX_FILE_MEBIBYTES} MiB. Proxmox allows 1 MiB for cloud-init.`);
    }
    return { bytes: fs.readFileSync(file), values: [], origin: 'file', file: path.resolve(file) };
  } catch (error) {
    throw new UserError(`Cannot read the snippet ${file}: ${errorMessage(error)}`);
  }
}

function textPart(text: string): SnippetPart {
  if (typeof text !== 'string') {
    throw new UserError(
      'SnippetContent.fromText takes a string. For an object, use SnippetContent.cloudConfig.',
    );
  }
  const values: unknown[] = [];
  return { bytes: Buffer.from(maskText(text, values)), values, origin: 'text' };
}

function objectPart(document: object, header: string): SnippetPart {
  if (!isPlainObject(document) && !Token.isUnresolved(document)) {
    throw new UserError(
      'SnippetContent.cloudConfig and SnippetContent.yaml take an object. For text, use SnippetContent.fromText.',
    );
  }
  const values: unknown[] = [];
  const masked = mask(document, values, 0);
  if (typeof masked === 'string') {
    throw new UserError(
      'The whole object cannot be a token. Give Fn.yamlencode(token) to SnippetContent.fromText.',
    );
  }
  return { bytes: Buffer.from(header + writeYaml(masked)), values, origin: 'object' };
}

function maskText(text: string, values: unknown[]): string {
  return text.replace(TOKEN, (marker) => {
    const token = marker.startsWith('$') ? marker : Tokenization.reverseNumber(Number(marker));
    return token ? placeholder(values.push(Token.asString(token)) - 1) : marker;
  });
}

function mask(value: unknown, values: unknown[], depth: number): unknown {
  checkDepth(depth);
  if (typeof value === 'string') return maskText(value, values);
  if (Token.isUnresolved(value)) return placeholder(values.push(value) - 1);
  if (Array.isArray(value)) {
    if (value.some((item) => typeof item === 'string' && Token.isUnresolved([item]))) {
      throw new UserError('A list token cannot be spread into another list. Join the two with Fn.concat.');
    }
    return value.map((item) => mask(item, values, depth + 1));
  }
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [maskText(key, values), mask(member, values, depth + 1)]),
  );
}
