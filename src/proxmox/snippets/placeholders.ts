/** Stands in a snippet's text for a value that only Terraform knows. It is a plain word in YAML and JSON. */
const PLACEHOLDER = /__groundwork_value_(\d+)__/g;

export function placeholder(index: number): string {
  return `__groundwork_value_${index}__`;
}

export function hasPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDER) >= 0;
}

export function isPlaceholder(text: string): boolean {
  const pieces = splitAtPlaceholders(text);
  return pieces.length === 1 && typeof pieces[0] === 'number';
}

export function isOnlyPlaceholders(text: string): boolean {
  return hasPlaceholder(text) && !text.replace(PLACEHOLDER, '').trim();
}

/** Whether a placeholder stands where its value, put in as it is, may bring lines of YAML. */
export function mayBringLines(text: string): boolean {
  return new RegExp(`(^[ \\t]*|:)${PLACEHOLDER.source}`, 'm').test(text);
}

/** The text's pieces, with each placeholder as its index. */
export function splitAtPlaceholders(text: string): Array<string | number> {
  return text
    .split(PLACEHOLDER)
    .map((piece, position) => (position % 2 === 1 ? Number(piece) : piece))
    .filter((piece) => piece !== '');
}
