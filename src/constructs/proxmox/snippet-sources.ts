import * as fs from 'node:fs';
import * as path from 'node:path';
import { Token, Tokenization } from 'cdktf';
import { errorMessage, UserError } from '../../common/errors';
import { placeholder } from '../../proxmox/snippets/placeholders';
import { Source } from '../../proxmox/snippets/source';
import { checkDepth, isPlainObject, writeYaml } from '../../proxmox/snippets/write-yaml';
import { TOKEN } from '../../cdktf/escape';

const MAX_FILE_MEBIBYTES = 8;

export function readSource(file: string): Source {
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

export function textSource(text: string): Source {
  const values: unknown[] = [];
  return { bytes: Buffer.from(maskText(text, values)), values, origin: 'text' };
}

export function objectSource(document: object, header: string): Source {
  if (!isPlainObject(document) && !Token.isUnresolved(document)) {
    throw new UserError('Expected an object. For text, use SnippetContent.fromText.');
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
