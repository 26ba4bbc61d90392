import { Document, parseAllDocuments, visit, YAMLError } from 'yaml';
import { lineAt } from '../line-at';

export interface ParsedYaml {
  /** What the documents' offsets refer to. It has the same lines and the same meaning as the input. */
  readonly text: string;
  readonly documents: Document.Parsed[];
  /** `isCertain` is off if cloud-init may still accept it. */
  readonly error?: { readonly line: number; readonly message: string; readonly isCertain: boolean };
}

/** The specification's errors that cloud-init's parser, PyYAML, does not raise. */
const UNDER_INDENTED = /^Missing closing .quote|sufficiently indented/;
const HARMLESS = /^Comments must be separated/;

const EXTRA_INDENT = ' '.repeat(40);
const MAX_REPARSED_CHARACTERS = 1_000_000;

/** cloud-init takes a lone carriage return for a line break, and the parser here does not. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}

/**
 * Parses as cloud-init does, with scalars left as strings. There, quotes and brackets may continue at any
 * indentation, so such lines are indented one at a time until the stricter parser here takes them too.
 */
export function parseYaml(input: string): ParsedYaml {
  let text = input;
  let opening: { line: number; message: string } | undefined;
  let lastIndented = -1;
  for (let parsed = 0; ; parsed += text.length) {
    const options = { version: '1.1', schema: 'failsafe', uniqueKeys: false, prettyErrors: false } as const;
    const documents = parseAllDocuments(text, options);
    const error = documents.flatMap(({ errors }) => errors).find(({ message }) => !HARMLESS.test(message));
    if (!error) return { text, documents };

    // The parser quotes text after a colon or from a backslash on, and that may be secret.
    const message = error.message.replace(/(: | \\|\n).*/s, '');
    const found = { line: lineAt(text, startOf(error, documents)), message };
    // What was never closed goes wrong far from where it was opened.
    if (!opening || found.line > lastIndented + (error.code === 'BAD_INDENT' ? 1 : 0)) opening = found;
    const start = underIndentedLine(text, error);
    const isCertain = start === undefined || lineAt(text, start) === lastIndented;
    if (isCertain || parsed > MAX_REPARSED_CHARACTERS)
      return { text, documents, error: { ...opening, isCertain } };
    lastIndented = lineAt(text, start);
    text = text.slice(0, start) + EXTRA_INDENT + text.slice(start);
  }
}

/** The parser places a missing quote where it gave up looking for it. */
function startOf({ code, pos: [offset] }: YAMLError, documents: Document.Parsed[]): number {
  let start = offset;
  for (const document of code === 'MISSING_CHAR' ? documents : []) {
    visit(document, {
      Scalar(_, { range }) {
        if (range?.[1] === offset) start = range[0];
      },
    });
  }
  return start;
}

/** The offset of the first text after the place where the parser gave up. */
function underIndentedLine(text: string, { message, pos: [offset] }: YAMLError): number | undefined {
  const distance = UNDER_INDENTED.test(message) ? text.slice(offset).search(/\S/) : -1;
  return distance < 0 ? undefined : offset + distance;
}
