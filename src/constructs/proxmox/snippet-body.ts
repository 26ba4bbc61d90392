import { isUtf8 } from 'node:buffer';
import { Construct } from 'constructs';
import { UserError } from '../../common/errors';
import { isGzip, isJinja, isReadAsYaml, mimeTypeOf } from '../../proxmox/snippets/formats';
import { MimePart, survivesUnencoded, writeMultipart } from '../../proxmox/snippets/multipart';
import { splitAtPlaceholders } from '../../proxmox/snippets/placeholders';
import { needsHeader, Role, Source } from '../../proxmox/snippets/source';
import { splitAtValues, YamlValue } from '../../proxmox/snippets/yaml-values';
import { PlainLocal } from '../../cdktf/blocks';
import { literal } from '../../cdktf/escape';

/** A snippet's content. It has `bytes` unless it holds tokens, and `template` if a Terraform string can carry it. */
export interface SnippetBody {
  readonly bytes?: Buffer;
  readonly template?: string;
  /** Not counting the values of tokens. */
  readonly minimumSize: number;
}

/** What JSON may hold raw and YAML 1.1 may not, in Terraform's escapes. */
const UNPRINTABLE = String.raw`\u007f-\u009f\ufffe\uffff`;

/** Renders a snippet. Values that hold tokens become locals of `scope`, which saves quoting them twice. */
export function renderSnippet(
  scope: Construct,
  sources: readonly Source[],
  isMultipart: boolean,
  role: Role,
): SnippetBody {
  let count = 0;
  const hoist = (value: unknown) => new PlainLocal(scope, `value-${count++}`, () => value).address;
  if (!isMultipart) {
    const source = sources[0]!;
    if (source.values.length === 0) return fixedBody(source.bytes);
    return { template: templateOf(source, role, hoist), minimumSize: knownSize(source) };
  }

  if (!needsHeader(role))
    throw new UserError(`Only user data and vendor data can be multipart, not ${role}.`);
  const parts = sources.map(mimePartOf);
  const message = Buffer.from(writeMultipart(parts));
  if (sources.every(({ values }) => values.length === 0)) return fixedBody(message);
  const templates = parts.map((part, index) => {
    const source = sources[index]!;
    const hasTokens = source.values.length > 0;
    return {
      ...part,
      body: hasTokens ? `\${base64encode(${hoist(templateOf(source, role, hoist))})}` : escaped(part.body),
    };
  });
  return { template: writeMultipart(templates), minimumSize: message.length };
}

/** Terraform strings are UTF-8, normalised to NFC, and lose a leading byte order mark. */
function fixedBody(bytes: Buffer): SnippetBody {
  const text = bytes.toString();
  const isCarried = isUtf8(bytes) && text === text.normalize() && !/^\ufeff|\0/.test(text);
  return { bytes, template: isCarried ? escaped(text) : undefined, minimumSize: bytes.length };
}

/** cdktf's search for number tokens takes quadratic time on a long run of digits, so such runs are broken up. */
function escaped(text: string): string {
  return literal(text).replace(/[-|\d.+]{200}/g, '$&${""}');
}

function knownSize({ bytes }: Source): number {
  return Buffer.byteLength(
    splitAtPlaceholders(bytes.toString())
      .filter((piece) => typeof piece === 'string')
      .join(''),
  );
}

function mimePartOf({ bytes, values }: Source): MimePart {
  const text = bytes.toString();
  // cloud-init looks at the first line of a plain part, which only matters if that line is a token.
  const mimeType = isGzip(bytes) ? 'application/gzip' : (mimeTypeOf(text) ?? 'text/plain');
  const isBase64 = values.length > 0 || !survivesUnencoded(text);
  return {
    mimeType,
    isBase64,
    body: isBase64 ? bytes.toString('base64').replace(/.{76}(?=.)/g, '$&\n') : text,
  };
}

function templateOf(
  { bytes, values, origin }: Source,
  role: Role,
  hoist: (value: unknown) => string,
): string {
  const unmasked = (text: string) =>
    splitAtPlaceholders(text)
      .map((piece) => (typeof piece === 'string' ? escaped(piece) : values[piece]))
      .join('');
  const text = bytes.toString();
  if (origin !== 'object' && !isReadAsYaml(text, role)) return unmasked(text);

  const guard = isJinja(text) ? hiddenFromJinja : String;
  const quoted = ({ text: scalar, form }: YamlValue) => {
    if (form === 'document') return unmasked(scalar);
    const value =
      form === 'any'
        ? hoist(values[splitAtPlaceholders(scalar)[0] as number])
        : `tostring(${hoist(unmasked(scalar))})`;
    return `\${${guard(asYaml(value))}}`;
  };
  return splitAtValues(text)
    .map((piece) => (typeof piece === 'string' ? unmasked(piece) : quoted(piece)))
    .join('');
}

/** JSON fits on one line at any indentation, and is YAML once a few control characters are escaped. */
function asYaml(expression: string): string {
  const runs = `regexall("[^${UNPRINTABLE}]+|.", jsonencode(${expression}))`;
  const printable = `can(regex("[${UNPRINTABLE}]", run)) ? trim(yamlencode(run), "\\"\\n") : run`;
  return `join("", [for run in ${runs} : ${printable}])`;
}

/** In JSON, `{{`, `{%` and `{#` occur only within strings, where an escape can stand for the second sign. */
function hiddenFromJinja(json: string): string {
  return ['007b', '0025', '0023'].reduce(
    (text, code) => `replace(${text}, "\\u007b\\u${code}", "\\u007b\\\\u${code}")`,
    json,
  );
}
