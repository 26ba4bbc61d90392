/** A string in native syntax that Terraform reads as it stands. */
export function quoteText(text: string): string {
  return `"${escapeText(text).replace(/([$%])\{/g, '$1\\u007b')}"`;
}

/** Escapes quotes, backslashes and control characters. `${` and `%{` keep their meaning. */
export function escapeText(text: string): string {
  return text
    .replace(/["\\]/g, '\\$&')
    .replace(/\p{Cc}/gu, (control) =>
      control === '\n' ? '\\n' : `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}
