import { Scalar, visit } from 'yaml';
import { isJinja } from './formats';
import { maskJinja } from './jinja';
import { parseYaml } from './parse-yaml';
import {
  hasPlaceholder,
  isOnlyPlaceholders,
  isPlaceholder,
  placeholder,
  splitAtPlaceholders,
} from './placeholders';

/** A part of a YAML text that Terraform must write, because it depends on a value that is not known yet. */
export interface YamlValue {
  /** The scalar's own value, with its placeholders. */
  readonly text: string;
  /**
   * A bare placeholder stands for any value. Within quotes or other text, it makes a string. As a whole
   * document it is YAML already, as from `yamlencode`.
   */
  readonly form: 'any' | 'string' | 'document';
}

/**
 * Cuts out of `input` every scalar that holds a placeholder, so that it can be written again with its real
 * value in quotes. A placeholder that is left in the text between them cannot be quoted.
 */
export function splitAtValues(input: string): Array<string | YamlValue> {
  const { yaml, unmask } = isJinja(input) ? maskJinja(input) : { yaml: input, unmask: String };
  const { text, documents, error } = parseYaml(yaml);
  if (error) return [input];

  const pieces: Array<string | YamlValue> = [];
  let copiedTo = 0;
  const copyUpTo = (end: number) => {
    // Placeholders outside scalars are in comments, where a line break would do harm.
    for (const piece of splitAtPlaceholders(text.slice(copiedTo, end))) {
      pieces.push(typeof piece === 'string' ? unmask(piece) : { text: placeholder(piece), form: 'any' });
    }
  };
  const piecesOf = ({ source = '', type }: Scalar, written: string, position: unknown) => {
    // Quotes would change what jinja makes of its own part.
    if (unmask(source) !== source) return [unmask(written)];
    if (position === null && isOnlyPlaceholders(written))
      return [{ text: written, form: 'document' } as const];
    const isBare = type === 'PLAIN' && position !== 'key' && isPlaceholder(source);
    const value: YamlValue = { text: source, form: isBare ? 'any' : 'string' };
    // A block scalar's range takes in the line breaks after it.
    return type?.startsWith('BLOCK') ? [value, '\n'] : [value];
  };
  for (const document of documents) {
    visit(document, {
      Scalar(position, scalar) {
        if (!scalar.range || !hasPlaceholder(scalar.source ?? '')) return;
        const [start, end] = scalar.range;
        copyUpTo(start);
        pieces.push(...piecesOf(scalar, text.slice(start, end), position));
        copiedTo = end;
      },
    });
  }
  copyUpTo(text.length);
  return pieces;
}
