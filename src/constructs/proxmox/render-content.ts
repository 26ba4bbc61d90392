import { isUtf8 } from 'node:buffer';
import { Construct } from 'constructs';
import { literal } from '../../cdktf/escape';
import { resolveTokens } from '../../cdktf/hcl-output';
import { declareContent } from '../../findings/proxmox-resources';
import { reportAtSynth } from '../../findings/synth-checks';
import { yamlFeatures } from '../../proxmox/on-first-use';
import { isGzip, isJinja, isReadAsYaml, mimeTypeOf } from '../../proxmox/snippets/formats';
import { MimePart, survivesUnencoded, writeMultipart } from '../../proxmox/snippets/multipart';
import { needsHeader, Role, SnippetPart } from '../../proxmox/snippets/part';
import { splitAtPlaceholders } from '../../proxmox/snippets/placeholders';
import type { YamlValue } from '../../proxmox/snippets/yaml-values';
import { Instances } from './instances';
import { misuse } from './misuse';
import { SnippetContent } from './snippet-content';

/** It has `bytes` unless it holds tokens, and `template` if a Terraform string can carry it. */
export interface RenderedContent {
  readonly bytes?: Buffer;
  readonly template?: string;
  /** Not counting the values of tokens. */
  readonly minimumSize: number;
}

/** Puts a value into a local, which saves quoting it twice, and returns the local's expression. */
type Hoist = (value: unknown) => string;

/** What JSON may hold raw and YAML 1.1 may not, in Terraform's escapes. */
const UNPRINTABLE = String.raw`\u007f-\u009f\ufffe\uffff`;

export function requireContent(construct: Construct, option: string, content: SnippetContent): void {
  if (content?._parts) return;
  throw misuse(construct, `${option} must be a SnippetContent, such as SnippetContent.fromText(text).`);
}

/** Renders content for its role, and has synth report its faults on `scope`. */
export function renderContent(
  scope: Construct,
  instances: Instances,
  { _parts: parts, _isMultipart: isMultipart }: SnippetContent,
  role: Role,
): RenderedContent {
  if (isMultipart && !needsHeader(role)) {
    throw misuse(scope, `Only user data and vendor data can be multipart, not ${role}.`);
  }
  let count = 0;
  const hoist: Hoist = (value) => instances.local(scope, `value-${count++}`, value).own;
  const rendered = isMultipart ? renderMultipart(parts, role, hoist) : renderPart(parts[0]!, role, hoist);
  instances.refuseStrayIterator(parts.flatMap(({ values }) => values));
  const { checkContent, checkSize } = yamlFeatures();
  const options = {
    expressionOf: (value: unknown) => resolveTokens(scope, value),
    isFragment: parts.length > 1,
  };
  reportAtSynth(scope, () => [
    ...checkSize(rendered.minimumSize, role),
    ...parts.flatMap((part) => checkContent(part, role, options)),
  ]);
  declareContent(instances.construct, { role, parts });
  return rendered;
}

function renderPart(part: SnippetPart, role: Role, hoist: Hoist): RenderedContent {
  if (part.values.length === 0) return fixedContent(part.bytes);
  return { template: templateOf(part, role, hoist), minimumSize: knownSize(part) };
}

function renderMultipart(parts: readonly SnippetPart[], role: Role, hoist: Hoist): RenderedContent {
  const message = Buffer.from(writeMultipart(parts.map(mimePartOf)));
  if (parts.every(({ values }) => values.length === 0)) return fixedContent(message);
  const templates = parts.map((part) => {
    const mimePart = mimePartOf(part);
    if (part.values.length === 0) return { ...mimePart, body: escaped(mimePart.body) };
    return { ...mimePart, body: `\${base64encode(${hoist(templateOf(part, role, hoist))})}` };
  });
  return { template: writeMultipart(templates), minimumSize: message.length };
}

/** Terraform strings are UTF-8, normalised to NFC, and lose a leading byte order mark. */
function fixedContent(bytes: Buffer): RenderedContent {
  const text = bytes.toString();
  const isCarried = isUtf8(bytes) && text === text.normalize() && !/^\ufeff|\0/.test(text);
  return { bytes, template: isCarried ? escaped(text) : undefined, minimumSize: bytes.length };
}

/** cdktf's search for number tokens takes quadratic time on a long run of digits, so such runs are broken up. */
export function escaped(text: string): string {
  return literal(text).replace(/[-|\d.+]{200}/g, '$&${""}');
}

function knownSize({ bytes }: SnippetPart): number {
  return Buffer.byteLength(
    splitAtPlaceholders(bytes.toString())
      .filter((piece) => typeof piece === 'string')
      .join(''),
  );
}

function mimePartOf({ bytes, values }: SnippetPart): MimePart {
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

function templateOf({ bytes, values, origin }: SnippetPart, role: Role, hoist: Hoist): string {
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
  return yamlFeatures()
    .splitAtValues(text)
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
