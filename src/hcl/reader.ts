import { HclError } from './error';
import { MAX_NESTING } from './limits';
import { Attribute } from './syntax';

export type Fault = readonly [problem: string, remedy: string];

const CURLY_QUOTES: Fault = [
  'Smart quotes (“ ” ‘ ’) stand where straight quotes belong.',
  'Retype them as ". Word processors and chat tools put them in.',
];
const NOT_UTF8: Fault = [
  'This line holds bytes that are not UTF-8, perhaps Latin-1 or Windows-1252.',
  'Save the file as UTF-8.',
];
export const LONE_CARRIAGE_RETURN: Fault = [
  'A line ends with a lone carriage return.',
  'Save the file with LF or CRLF line endings.',
];
const BACKSLASH_REMEDY = 'Write each backslash twice, as in "C:\\\\Users\\\\me", or use forward slashes.';

/** What the text starts with where the parser stopped, and why that is wrong whatever was expected. */
const STRAY_TEXT: Array<[RegExp, Fault]> = [
  [/^[“”„‟‘’«»]/, CURLY_QUOTES],
  [/^\p{Surrogate}/u, NOT_UTF8],
  [/^```/, ['The file holds a Markdown code fence.', 'Remove the lines of backticks.']],
  [/^['`]/, ['Single quotes and backticks do not make a string.', 'Use double quotes.']],
  [/^(<{7}|={7}|>{7})/, ['The file holds a merge conflict marker.', 'Resolve the conflict.']],
  [/^\r(?!\n)/, LONE_CARRIAGE_RETURN],
  [/^\ufeff/, ['Terraform accepts no byte order mark (BOM) here.', 'Save the file as UTF-8 without a BOM.']],
  [
    /^(?![ \t\r\n])[\p{Z}\p{Cc}\p{Cf}]/u,
    ['An invisible character stands here, such as a no-break space.', 'Delete it, or type a plain space.'],
  ],
];

/** What the grammars need beyond matching: positions, limits, and errors that name their cause. */
export class Reader {
  private readonly lineStarts = [0];
  private depth = 0;

  constructor(private readonly text: string) {
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.lineStarts.push(at + 1);
  }

  lineAt(offset: number): number {
    let low = 0;
    let high = this.lineStarts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.lineStarts[middle]! <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  fail(offset: number, ...[problem, remedy]: Fault): never {
    const line = this.lineAt(offset);
    throw new HclError(problem, remedy, line, offset - this.lineStarts[line - 1]! + 1);
  }

  expected(offset: number, what: string, remedy = 'Add it, or remove what stands in its place.'): never {
    const ahead = this.text.slice(offset, offset + 8);
    const stray = STRAY_TEXT.find(([pattern]) => pattern.test(ahead));
    if (stray) this.fail(offset, ...stray[1]);
    if (ahead === '') this.fail(offset, `The text ends before ${what}.`, 'Add what is missing.');
    this.fail(offset, `Expected ${what}.`, remedy);
  }

  enter(offset: number): void {
    if (++this.depth <= MAX_NESTING) return;
    this.fail(offset, `Nesting is deeper than the limit of ${MAX_NESTING} levels.`, 'Flatten the structure.');
  }

  leave(): void {
    this.depth--;
  }

  /** Passes on the text of a string, unless `decodeText` has marked it. */
  wellFormed(text: string, offset: number): string {
    const broken = text.search(/\p{Surrogate}/u);
    return broken < 0 ? text : this.fail(offset + broken, ...NOT_UTF8);
  }

  unknownEscape(offset: number): never {
    this.fail(
      offset,
      'A backslash starts no valid escape, as in an unescaped Windows path.',
      BACKSLASH_REMEDY,
    );
  }

  unclosedString(start: number, end: number, remedy: string): never {
    const content = this.text.slice(start, end);
    if (/[“”]/.test(content)) this.fail(start, ...CURLY_QUOTES);
    if (/\\",?\s*$/.test(content.slice(-80))) {
      this.fail(
        start,
        'A backslash escapes the closing quote, as in an unescaped Windows path.',
        BACKSLASH_REMEDY,
      );
    }
    this.fail(start, 'The string is not closed on its line.', remedy);
  }

  unique(attributes: Attribute[]): Attribute[] {
    const lines = new Map<string, number>();
    for (const { name, start, line } of attributes) {
      if (lines.has(name))
        this.fail(start, `"${name}" is already set on line ${lines.get(name)}.`, 'Keep one of the two.');
      lines.set(name, line);
    }
    return attributes;
  }
}
