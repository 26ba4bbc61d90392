import { Document, isMap, isScalar, visit } from 'yaml';
import { cannotKnow, defineRule, finding, RuleFinding } from '../../common/finding';
import { lineAt } from '../line-at';
import { isCloudInitYaml, isGzip, isReadAsYaml, mimeTypeOf } from './formats';
import { checkHeader } from './header-rules';
import { MAX_SNIPPET_BYTES } from './limits';
import { parseYaml } from './parse-yaml';
import { isOnlyPlaceholders } from './placeholders';
import { needsHeader, Role, SnippetPart } from './part';
import { checkTokens } from './token-rules';
import { findUnreadable } from './unreadable-yaml';

const MAX_REPEATED_KEYS = 20;

const TOO_LARGE = defineRule({
  id: 'snippet-too-large',
  severity: 'error',
  summary: 'A cloud-init snippet exceeds 1 MiB, so Proxmox would refuse to start the VM.',
});
const YAML_SYNTAX = defineRule({
  id: 'snippet-yaml-syntax',
  severity: 'error',
  summary: 'A cloud-config, or network or meta data, is not one valid YAML mapping.',
});
const DUPLICATE_KEY = defineRule({
  id: 'snippet-duplicate-key',
  severity: 'warning',
  summary: 'A YAML mapping has a key twice. cloud-init silently keeps the last.',
});

export function checkSize(bytes: number, role: Role): RuleFinding[] {
  if (role === 'hook-script' || bytes <= MAX_SNIPPET_BYTES) return [];
  return [
    finding(TOO_LARGE, {
      message: `The snippet has ${bytes} bytes, and the limit is ${MAX_SNIPPET_BYTES} (1 MiB).`,
      remedy: 'Move large files out of cloud-init, for example into a SyncedDirectory.',
    }),
  ];
}

/** `expressionOf` gives the Terraform text of one of the part's values. */
export function checkContent(
  part: SnippetPart,
  role: Role,
  expressionOf: (value: unknown) => unknown,
): RuleFinding[] {
  const functionOf = (index: number) =>
    /^\$\{(\w+)\(/.exec(String(expressionOf(part.values[index])))?.[1] ?? '';
  const unrecognised = checkHeader(part, role, functionOf);
  if (unrecognised) return [unrecognised];
  const { bytes, origin, values } = part;
  if (origin === 'object' || isGzip(bytes) || bytes.length > MAX_SNIPPET_BYTES) return [];
  const text = bytes.toString();
  if (!isReadAsYaml(text, role)) return [];
  const type = needsHeader(role) ? mimeTypeOf(text) : 'text/cloud-config';
  const faults = isCloudInitYaml(type) ? checkYaml(text, part, type === 'text/cloud-config') : [];
  const isBroken = faults.some(({ ruleId }) => ruleId === YAML_SYNTAX.id);
  return isBroken || values.length === 0 ? faults : [...faults, ...checkTokens(text, functionOf)];
}

function checkYaml(yaml: string, { file, values }: SnippetPart, mustBeMapping: boolean): RuleFinding[] {
  const parsed = parseYaml(yaml);
  const { text, documents, error = findUnreadable(parsed) } = parsed;
  const at = (line: number, what: string) => ({
    message: `YAML line ${line}: ${what}.`,
    location: file ? { file, line } : undefined,
  });
  const invalid = (line: number, what: string, report = finding) => {
    const hint = values.length > 0 ? ' A token can stand only for a value, a key or a part of one.' : '';
    return [
      report(YAML_SYNTAX, {
        ...at(line, what),
        remedy: `Correct it, or cloud-init applies none of the snippet.${hint}`,
      }),
    ];
  };

  // Tokens can be quoted only in a text that parses.
  if (error)
    return invalid(error.line, error.message, error.isCertain || values.length > 0 ? finding : cannotKnow);
  const [document, another] = documents;
  if (!document) return [];
  if (another) return invalid(lineAt(text, another.range[0]), 'cloud-init reads only one document');
  const { contents } = document;
  const isEmptyOrUnknown =
    !contents || (isScalar(contents) && (!contents.source || isOnlyPlaceholders(contents.source)));
  if (mustBeMapping && !isMap(contents) && !isEmptyOrUnknown) {
    return invalid(lineAt(text, contents.range[0]), 'Expected a mapping of "key: value" lines');
  }
  return repeatedKeys(document)
    .slice(0, MAX_REPEATED_KEYS)
    .map(({ key, offset }) =>
      finding(DUPLICATE_KEY, {
        ...at(lineAt(text, offset), `"${key}" is set again, and only the last counts`),
        remedy: 'Merge the two.',
      }),
    );
}

function repeatedKeys(document: Document): Array<{ key: string; offset: number }> {
  const repeated: Array<{ key: string; offset: number }> = [];
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key) || !key.source || key.source === '<<') continue;
        if (seen.has(key.source)) repeated.push({ key: key.source, offset: key.range?.[0] ?? 0 });
        seen.add(key.source);
      }
    },
  });
  return repeated;
}
