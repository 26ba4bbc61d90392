/** The indentation, if the markup starts a line, and the markup. One that is never closed runs to the end. */
const MARKUP =
  /(?:(^[ \t]*)|)(\{\{[^]*?(?:\}\}|$(?![^]))|\{%[^]*?(?:%\}|$(?![^]))|\{#[^]*?(?:#\}|$(?![^])))/gm;
const MASK = /(?:#__groundwork_line|__groundwork_jinja)_(\d+)__/g;

export interface MaskedTemplate {
  readonly yaml: string;
  /** Puts the markup back into a piece of `yaml`. */
  readonly unmask: (piece: string) => string;
}

/** Makes a jinja template readable as YAML. A statement on a line of its own becomes a comment, and other markup a word. */
export function maskJinja(template: string): MaskedTemplate {
  const markups: string[] = [];
  const yaml = template.replace(
    MARKUP,
    (match, indent: string | undefined, markup: string, offset: number) => {
      const endsLine = /^[\r\n]?$/.test(template.charAt(offset + match.length));
      const isOwnLine = indent !== undefined && endsLine && !markup.startsWith('{{');
      return `${indent ?? ''}${isOwnLine ? '#__groundwork_line' : '__groundwork_jinja'}_${markups.push(markup) - 1}__`;
    },
  );
  return { yaml, unmask: (piece) => piece.replace(MASK, (_, index) => markups[Number(index)]!) };
}
