import { isUtf8 } from 'node:buffer';
import { closestMatch } from '../../common/did-you-mean';
import { defineRule, finding, RuleFinding } from '../../common/finding';
import {
  HEADERS,
  isGzip,
  isMimeMessage,
  isOtherSystemsYaml,
  isReadAsYaml,
  isWindowsScript,
  jinjaBody,
  mimeTypeOf,
} from './formats';
import { lineAt } from '../line-at';
import { splitAtPlaceholders } from './placeholders';
import { needsHeader, Role, SnippetPart } from './part';
import type { FunctionOf } from './token-rules';

const ENCODING = defineRule({
  id: 'snippet-encoding',
  severity: 'error',
  summary: 'A snippet starts with a byte order mark, which hides its first line, or its YAML is not UTF-8.',
});
const BASE64 = defineRule({
  id: 'snippet-base64',
  severity: 'error',
  summary: 'User or vendor data is base64-encoded, as other clouds want it. On Proxmox nothing decodes it.',
});
const HEADER = defineRule({
  id: 'snippet-header',
  severity: 'error',
  summary:
    'The first line is missing or misspelt, so cloud-init would ignore the snippet, or a script would not run.',
});
const HOOK_CRLF = defineRule({
  id: 'snippet-hook-crlf',
  severity: 'error',
  summary: 'A hook script has CRLF line endings. Proxmox runs it as it is, so it would fail.',
});

const BASE64_FUNCTIONS = ['base64encode', 'base64gzip', 'filebase64'];

/** Finds what keeps the reader from recognising the snippet at all. */
export function checkHeader(
  { bytes, file }: SnippetPart,
  role: Role,
  functionOf: FunctionOf,
): RuleFinding | undefined {
  if (isGzip(bytes)) return undefined;
  const text = bytes.toString();
  const at = (offset: number) => (file ? { file, line: lineAt(text, offset) } : undefined);
  const problem = (rule: typeof HEADER, message: string, remedy: string, offset = 0) =>
    finding(rule, { message, remedy, location: at(offset) });

  const readsFirstLine = needsHeader(role) || role === 'hook-script';
  if (/^(fffe|feff)/.test(bytes.toString('hex', 0, 2)) || (readsFirstLine && text.startsWith('\ufeff'))) {
    return problem(
      ENCODING,
      'The snippet starts with a byte order mark (BOM).',
      'Save it as UTF-8 without a BOM.',
    );
  }
  if (isReadAsYaml(text, role) && !isUtf8(bytes)) {
    return problem(ENCODING, 'The snippet is not valid UTF-8.', 'Save it as UTF-8.', text.indexOf('\ufffd'));
  }
  if (role === 'hook-script' && text.includes('\r\n')) {
    const remedy = 'Save it with LF line endings. The line "*.sh eol=lf" in .gitattributes keeps them so.';
    return problem(HOOK_CRLF, 'The hook script has CRLF line endings.', remedy, text.indexOf('\r\n'));
  }
  if (!readsFirstLine) return undefined;
  const inBase64 = () =>
    problem(BASE64, 'The snippet is base64, which cloud-init would ignore.', 'Give the content unencoded.');
  const [start] = splitAtPlaceholders(text.trimStart());
  if (typeof start === 'number') return BASE64_FUNCTIONS.includes(functionOf(start)) ? inBase64() : undefined;

  const type = mimeTypeOf(text);
  if (type !== 'text/jinja2' && needsHeader(role) && /^.*\r?\n## template: jinja\s/.test(text)) {
    const message = '"## template: jinja" is not the first line, so nothing would render the template.';
    return problem(HEADER, message, 'Move it to the top.');
  }
  if (text.startsWith('#!')) return undefined;
  if (role === 'hook-script' || type === 'text/x-shellscript') {
    return problem(
      HEADER,
      'A script runs only if its first two bytes are "#!".',
      'Start it with "#!/bin/sh".',
    );
  }
  // Markup or a token may yet make the header.
  if (type === 'text/jinja2' && !mimeTypeOf(jinjaBody(text)) && !/^\s*(\{[{%#]|__)/.test(jinjaBody(text))) {
    const message = 'No header follows "## template: jinja", so cloud-init would ignore the snippet.';
    return problem(
      HEADER,
      message,
      'Make the second line "#cloud-config", or "#!/bin/sh" if it is a script.',
    );
  }
  if (type || isMimeMessage(text) || isOtherSystemsYaml(text) || isWindowsScript(text)) return undefined;
  if (isBase64(text)) return inBase64();
  const [message, remedy] = explainMissingHeader(text);
  return problem(HEADER, `${message}, so cloud-init would ignore the snippet.`, remedy);
}

function isBase64(text: string): boolean {
  if (/[^\w+/=\r\n]/.test(text.trim())) return false;
  const decoded = Buffer.from(text, 'base64');
  return isGzip(decoded) || (decoded.length > 8 && isUtf8(decoded));
}

function explainMissingHeader(text: string): [message: string, remedy: string] {
  const lines = text.trimStart().split(/\r\n?|\n/, 50);
  const firstLine = lines[0]!.trim();
  const headers = HEADERS.map(([header]) => header);
  const meant = firstLine.length < 40 && closestMatch(firstLine, headers);
  if (meant) return [`The header "${firstLine}" is misspelt`, `Make the first line "${meant}".`];
  const late = headers.find((header) => lines.some((line) => line.trimEnd() === header));
  if (late) return [`"${late}" is not the first line`, 'Move it to the top, above any comment or "---".'];
  return [
    'The first line is no header',
    'Start it with "#cloud-config", or with "#!/bin/sh" if it is a script.',
  ];
}
