import { isMap, isScalar, parseDocument } from 'yaml';

const KEY = 'instance-id';

/**
 * Adds an instance id to meta data that has none, and leaves the rest of the text as it is. cloud-init would
 * otherwise call every guest "nocloud", and take a clone for the guest that it was made from.
 */
export function withInstanceId(metaData: string, id: string): string {
  const { contents, errors } = parseDocument(metaData, { uniqueKeys: false });
  if (errors.length > 0) return metaData;
  if (!contents || (isScalar(contents) && contents.value === null)) return `${KEY}: ${id}\n`;
  if (!isMap(contents) || contents.has(KEY)) return metaData;

  const [start] = contents.range;
  const insert = (at: number, text: string) => metaData.slice(0, at) + text + metaData.slice(at);
  if (contents.flow) return insert(start + 1, `"${KEY}": "${id}"${contents.items.length > 0 ? ', ' : ''}`);
  const lineStart = metaData.lastIndexOf('\n', start) + 1;
  const [, byteOrderMark = '', indentation] = /^(\ufeff?)( *)/.exec(metaData.slice(lineStart))!;
  return insert(lineStart + byteOrderMark.length, `${indentation}${KEY}: ${id}\n`);
}
