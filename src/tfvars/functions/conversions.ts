import { isUtf8 } from 'node:buffer';
import { NotEvaluable } from '../../hcl/error';
import { evaluate } from '../../hcl/evaluate';
import { parseJson } from '../../hcl/parse';
import { ANY, BOOL, NUMBER, STRING } from '../../hcl/types';
import { Decimal, membersOf, numberText, stringValue, Value } from '../../hcl/value';
import { walk } from '../../hcl/walk';
import { as, Functions, refuse, text } from './arguments';

export const CONVERSION_FUNCTIONS: Functions = {
  base64decode(value) {
    const encoded = text(value).replace(/[\r\n]/g, '');
    const bytes = Buffer.from(encoded, 'base64');
    if (encoded.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(encoded) || !isUtf8(bytes)) {
      refuse('base64decode() takes UTF-8 text in Base64.');
    }
    return stringValue(bytes.toString());
  },
  base64encode: (value) => stringValue(Buffer.from(text(value)).toString('base64')),
  jsondecode(value) {
    const json = text(value);
    try {
      JSON.parse(json);
    } catch {
      refuse('jsondecode() takes JSON.');
    }
    // Our own parser keeps all digits of a number. Unlike a variables file, this may repeat a key.
    const document = parseJson(json);
    for (const node of walk(document)) if (node.kind === 'object') node.refusesRepeats = false;
    return evaluate(document);
  },
  jsonencode: (value) => stringValue(asJson(value)),
  nonsensitive: (value) => value,
  sensitive: (value) => value,
  tobool: (value) => as(value, BOOL),
  tolist: (value) => as(value, { kind: 'list', element: ANY }),
  tomap: (value) => as(value, { kind: 'map', element: ANY }),
  tonumber: (value) => as(value, NUMBER),
  toset: (value) => as(value, { kind: 'set', element: ANY }),
  tostring: (value) => as(value, STRING),
};

function asJson(value: Value): string {
  const { data } = value;
  if (Array.isArray(data)) return `[${data.map(asJson).join()}]`;
  if (data instanceof Map) {
    return `{${membersOf(value).map(([key, member]) => `${asJson(stringValue(String(key)))}:${asJson(member)}`)}}`;
  }
  if (data instanceof Decimal) return numberText(data);
  if (/[\b\f]/.test(String(data)))
    throw new NotEvaluable('versions of Terraform encode a control character differently');
  // Go escapes what HTML or JavaScript could misread.
  return JSON.stringify(data).replace(
    /[<>&\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
