import { Reader } from './reader';
import { Expression, Loop, Span } from './syntax';

/** A template as the grammar sees it: flat, with a heredoc's text cut at line ends. */
export type Piece = Text | Marker;
type Text = { kind: 'text'; text: string };
type Marker = Span & { stripsBefore: boolean; stripsAfter: boolean } & (
    | { kind: 'interpolation' | 'if'; expression: Expression }
    | { kind: 'for'; loop: Loop }
    | { kind: 'else' | 'endif' | 'endfor' }
  );

const SPACE = /\p{White_Space}/u;
const NOT_SPACE_OR_END = /\P{White_Space}|$/u;

export function buildTemplate(reader: Reader, span: Span, pieces: Piece[], indented: boolean): Expression {
  const only = pieces.length === 1 ? pieces[0] : undefined;
  if (only?.kind === 'interpolation') return { ...span, kind: 'group', inner: only.expression };
  stripAroundMarkers(pieces);
  if (indented) removeIndentation(pieces);
  if (pieces.every(isText))
    return { kind: 'literal', value: pieces.map(({ text }) => text).join(''), ...span };
  return nestDirectives(reader, span, pieces);
}

function isText(piece: Piece | undefined): piece is Text {
  return piece?.kind === 'text';
}

function stripAroundMarkers(pieces: Piece[]): void {
  pieces.forEach((piece, index) => {
    if (isText(piece)) return;
    const before = pieces[index - 1];
    const after = pieces[index + 1];
    if (piece.stripsAfter && isText(after))
      after.text = after.text.slice(after.text.search(NOT_SPACE_OR_END));
    if (piece.stripsBefore && isText(before)) {
      let end = before.text.length;
      while (SPACE.test(before.text.charAt(end - 1))) end--;
      before.text = before.text.slice(0, end);
    }
  });
}

/** Blank lines neither count nor change. A line that starts with a marker has no indentation. */
function removeIndentation(pieces: Piece[]): void {
  const endsLine = (piece: Piece | undefined) => !piece || (isText(piece) && piece.text.endsWith('\n'));
  const indentation = (piece: Piece) => (isText(piece) ? piece.text.search(NOT_SPACE_OR_END) : 0);
  const isBlank = (piece: Piece) =>
    isText(piece) && endsLine(piece) && indentation(piece) === piece.text.length;
  const lineStarts = pieces.filter((piece, index) => endsLine(pieces[index - 1]) && !isBlank(piece));
  const least = lineStarts.reduce((width, piece) => Math.min(width, indentation(piece)), Infinity);
  for (const piece of lineStarts.filter(isText)) piece.text = piece.text.slice(least);
}

function nestDirectives(reader: Reader, span: Span, pieces: Piece[]): Expression {
  let next = 0;

  /** Reads up to the next else, endif or endfor. */
  function sequence(): Expression {
    const parts: Expression[] = [];
    for (let piece; (piece = pieces[next]) && !['else', 'endif', 'endfor'].includes(piece.kind);) {
      next++;
      if (isText(piece)) parts.push({ ...span, kind: 'literal', value: piece.text });
      else parts.push(piece.kind === 'interpolation' ? piece.expression : directive(piece));
    }
    return { ...span, kind: 'template', parts };
  }

  function directive(opener: Marker): Expression {
    reader.enter(opener.start);
    const body = sequence();
    const otherwise: Expression =
      opener.kind === 'if' && skip('else') ? sequence() : { ...span, kind: 'literal', value: '' };
    if (!skip(`end${opener.kind}`)) {
      reader.fail(opener.start, `This %{ ${opener.kind} } is not closed.`, `Add %{ end${opener.kind} }.`);
    }
    reader.leave();
    return 'expression' in opener
      ? { ...span, kind: 'conditional', condition: opener.expression, whenTrue: body, whenFalse: otherwise }
      : { ...span, kind: 'templateFor', ...(opener as { loop: Loop }).loop, value: body };
  }

  function skip(kind: string): boolean {
    return pieces[next]?.kind === kind && ++next > 0;
  }

  const template = sequence();
  const stray = pieces[next] as Marker | undefined;
  if (stray) reader.fail(stray.start, `This %{ ${stray.kind} } belongs to no directive.`, 'Remove it.');
  return template;
}
