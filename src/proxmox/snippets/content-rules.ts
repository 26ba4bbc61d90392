import { Document, isMap, isScalar, visit } from 'yaml';
import { cannotKnow, defineRule, finding, RuleFinding } from '../../common/finding';
import { HclError } from '../../hcl/error';
import { parseTemplate } from '../../hcl/parse';
import { checkDocument } from '../cloud-init/check-document';
import { readDocument } from '../cloud-init/read-document';
import { lineAt } from '../line-at';
import { isCloudInitYaml, isGzip, isReadAsYaml, mimeTypeOf } from './formats';
import { checkHeader } from './header-rules';
import { MAX_SNIPPET_BYTES } from './limits';
import { parseYaml, withLineFeeds } from './parse-yaml';
import { isOnlyPlaceholders, mayBringLines } from './placeholders';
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

export interface ContentOptions {
  /** Gives the Terraform text of one of the part's values. */
  readonly expressionOf?: (value: unknown) => unknown;
  /** Whether it is one of several parts, which cloud-init merges. */
  readonly isFragment?: boolean;
}

export function checkContent(part: SnippetPart, role: Role, options: ContentOptions = {}): RuleFinding[] {
  const { expressionOf = String, isFragment = false } = options;
  const { bytes, origin, values } = part;
  const functionOf = (index: number) => outermostFunction(expressionOf(values[index]));
  const unrecognised = checkHeader(part, role, functionOf);
  if (unrecognised) return [unrecognised];
  if (isGzip(bytes) || bytes.length > MAX_SNIPPET_BYTES) return [];
  const text = bytes.toString();
  if (!isReadAsYaml(text, role)) return [];

  const type = needsHeader(role) ? mimeTypeOf(text) : 'text/cloud-config';
  const faults = isCloudInitYaml(type) ? checkYaml(part, type === 'text/cloud-config') : [];
  if (faults.some(({ ruleId }) => ruleId === YAML_SYNTAX.id)) return faults;
  const quotesTokens = origin === 'text' && values.length > 0;
  return [
    ...faults,
    ...checkKeys(part, role, isFragment),
    ...(quotesTokens ? checkTokens(text, functionOf) : []),
  ];
}

function outermostFunction(template: unknown): string {
  if (typeof template !== 'string') return '';
  try {
    const parsed = parseTemplate(template);
    return parsed.kind === 'group' && parsed.inner.kind === 'call' ? parsed.inner.name : '';
  } catch (error) {
    if (error instanceof HclError) return '';
    throw error;
  }
}

function checkKeys(part: SnippetPart, role: Role, isFragment: boolean): RuleFinding[] {
  const document = readDocument(part, role);
  if (!document) return [];
  return checkDocument(document.root, role, isFragment).map(({ rule, offset, path, message, remedy }) =>
    finding(rule, {
      ...at(part, lineAt(document.text, offset), message),
      remedy,
      subject: path || undefined,
    }),
  );
}

function at({ file, origin }: SnippetPart, line: number, what: string) {
  return {
    // Nobody has seen the lines that an object turns into.
    message: origin === 'object' ? `${what}.` : `YAML line ${line}: ${what}.`,
    location: file ? { file, line } : undefined,
  };
}

function checkYaml(part: SnippetPart, mustBeMapping: boolean): RuleFinding[] {
  const { bytes, origin, values } = part;
  if (origin === 'object') return [];
  const parsed = parseYaml(withLineFeeds(bytes.toString()));
  const { text, documents, error = findUnreadable(parsed) } = parsed;
  const hasQuotedTokens = origin === 'text' && values.length > 0;
  // Nothing quotes the values in a Terraform template, so one may bring lines of its own.
  const mayBeCompleted = origin === 'template' && mayBringLines(text);
  const invalid = (line: number, what: string, isCertain = true) => {
    const hint = hasQuotedTokens ? ' A token can stand only for a value, a key or a part of one.' : '';
    const doubt = mayBeCompleted ? ', unless the value of an expression completes it' : '';
    return [
      (isCertain && !mayBeCompleted ? finding : cannotKnow)(YAML_SYNTAX, {
        ...at(part, line, what + doubt),
        remedy: `Correct it, or cloud-init applies none of the snippet.${hint}`,
      }),
    ];
  };

  // Tokens can be quoted only in a text that parses.
  if (error) return invalid(error.line, error.message, error.isCertain || hasQuotedTokens);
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
        ...at(part, lineAt(text, offset), `"${key}" is set again, and only the last counts`),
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
