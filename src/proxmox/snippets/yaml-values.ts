import { Scalar, visit } from 'yaml';
import { parseYaml } from './parse-yaml';
import { hasPlaceholder, isPlaceholder, placeholder, splitAtPlaceholders } from './placeholders';

/** A part of a YAML text that Terraform must write, because it depends on a value that is not known yet. */
export interface YamlValue {
  /** The scalar's own value, with its placeholders. */
  readonly text: string;
  /** A bare placeholder stands for any value. Within quotes or other text, it makes a string. */
  readonly keepsType: boolean;
}

/**
 * Cuts out of `text` every scalar that holds a placeholder, so that it can be written again with its real
 * value in quotes. Returns nothing if the text is not a YAML mapping or list.
 */
export function splitAtValues(yaml: string): Array<string | YamlValue> | undefined {
  const { text, documents, error } = parseYaml(yaml);
  if (error) return undefined;
  // A placeholder that is a whole document is YAML already, as from `yamlencode`.
  if (documents.some(({ contents }) => contents instanceof Scalar && contents.value)) return undefined;

  const pieces: Array<string | YamlValue> = [];
  let copiedTo = 0;
  const copyUpTo = (end: number) => {
    // Placeholders outside scalars are in comments, where a line break would do harm.
    for (const piece of splitAtPlaceholders(text.slice(copiedTo, end))) {
      pieces.push(typeof piece === 'string' ? piece : { text: placeholder(piece), keepsType: true });
    }
  };
  for (const document of documents) {
    visit(document, {
      Scalar(position, { source = '', range, type }) {
        if (!range || !hasPlaceholder(source)) return;
        const [start, end] = range;
        copyUpTo(start);
        pieces.push({
          text: source,
          keepsType: type === 'PLAIN' && position !== 'key' && isPlaceholder(source),
        });
        // A block scalar's range takes in the line breaks after it.
        if (type?.startsWith('BLOCK')) pieces.push('\n');
        copiedTo = end;
      },
    });
  }
  copyUpTo(text.length);
  return pieces;
}
