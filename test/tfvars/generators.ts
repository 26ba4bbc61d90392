import fc from 'fast-check';

const oneOf = fc.constantFrom;
const joined = (...parts: Array<fc.Arbitrary<string> | string>) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((all) => all.join(''));
const several = (item: fc.Arbitrary<string>, separator: string, maxLength = 3) =>
  fc.array(item, { maxLength }).map((items) => items.join(separator));
const often = <T>(weight: number, arbitrary: fc.Arbitrary<T>) => ({ weight, arbitrary });

const number = oneOf('0', '1', '2', '3', '10', '007', '1.50', '0.25', '1e3', '25E-2', '4096');
const bool = oneOf('true', 'false');
const key = oneOf('a', 'b', 'c');
const text = oneOf(
  ...[
    'a',
    'B',
    ' ',
    '  ',
    '1',
    '-2.5',
    'true',
    'é',
    'e\u0301',
    '😀',
    '\uFF5E',
    '#',
    '//',
    '/*',
    '{',
    '}',
    '~',
    "'",
  ],
  ...['$', '%', '$$', '$${', '%%{', '\\n', '\\t', '\\\\', '\\"', '\\u00e9', '\\U0001F600', '\t'],
);
const gap = oneOf('', ' ', ' ', ' ', '\t', ' /* c */ ');
const lineGap = fc.oneof(gap, oneOf('\n', '\r\n', ' # c\n', ' // c\r\n'));
const strip = oneOf('', '', '~');

/** Expressions, most of them valid. */
export const { expression } = fc.letrec<Record<string, string>>((tie) => {
  const nested = (...choices: Array<fc.MaybeWeightedArbitrary<string>>) =>
    fc.oneof({ maxDepth: 3, depthIdentifier: 'expression' }, ...choices);
  const marker = (sign: string, inner: fc.Arbitrary<string> | string) =>
    joined(sign, '{', strip, ' ', inner, ' ', strip, '}');
  const entry = joined(
    fc.oneof(key, key, joined('"', key, '"'), number),
    oneOf(' = ', ': ', '='),
    tie('expression'),
  );
  const heredocLine = joined(
    oneOf('', '  ', '    ', '\t'),
    several(tie('piece'), ''),
    oneOf('\n', '\n', '\r\n'),
  );
  return {
    numeric: nested(
      number,
      joined('-', number),
      joined(tie('numeric'), gap, oneOf('+', '-', '*'), ' ', tie('numeric')),
      joined('(', lineGap, tie('numeric'), oneOf(' / ', ' % '), oneOf('2', '4', '"8"'), lineGap, ')'),
    ),
    logical: nested(
      bool,
      joined('!', bool),
      joined(tie('numeric'), oneOf(' < ', '<=', ' > ', ' >= ', ' == '), tie('numeric')),
      joined(tie('logical'), oneOf(' && ', ' || '), tie('logical')),
      joined('(', tie('data'), oneOf(' == ', ' != '), tie('data'), ')'),
    ),
    piece: nested(
      often(8, text),
      often(2, marker('$', fc.oneof(number, bool, tie('quoted')))),
      joined(marker('%', joined('if ', bool)), text, marker('%', 'else'), text, marker('%', 'endif')),
      joined(marker('%', 'for v in [1, "x"]'), text, marker('$', 'v'), marker('%', 'endfor')),
    ),
    quoted: joined('"', several(tie('piece'), '', 4), '"'),
    tuple: joined('[', lineGap, several(joined(tie('expression'), lineGap), ','), ']'),
    object: joined('{', lineGap, several(entry, ',\n'), gap, '}'),
    data: fc.oneof(number, bool, oneOf('null', '"1"', '"a"', '[]', '[1]', '["1"]', '{}', '{ a = 1 }')),
    expression: nested(
      often(3, tie('data')),
      often(2, tie('numeric')),
      tie('logical'),
      often(3, tie('quoted')),
      often(4, tie('tuple')),
      often(4, tie('object')),
      often(
        2,
        joined('(', oneOf('<<EOT\n', '<<-EOT\n'), several(heredocLine, ''), oneOf('', '  '), 'EOT\n)'),
      ),
      often(2, joined('(', tie('logical'), ' ? ', tie('data'), ' : ', tie('data'), ')')),
      joined(
        '[for k, v in ',
        tie('object'),
        ' : ',
        oneOf('k', 'v', '[k, v]', '"${k}!"'),
        oneOf('', ' if k != "a"'),
        ']',
      ),
      joined(
        '{ for k, v in ',
        tie('tuple'),
        ' : ',
        oneOf('k', '"x"', 'k % 2'),
        ' => v',
        oneOf('', '...'),
        ' }',
      ),
      joined(tie('tuple'), oneOf('[0]', '.1', '["0"]', '[*]', '[*].a', '.*.a', '[*][0]')),
      joined(tie('object'), oneOf('.a', '["b"]', '[1]', '[*]')),
    ),
  };
});

/** A type, with a value that is likely to fit it. */
export const typed: fc.Arbitrary<{ type: string; value: fc.Arbitrary<string> }> = fc.letrec<any>((tie) => {
  const loosely = (type: string, value: fc.Arbitrary<string>) => ({
    type,
    value: fc.oneof(often(12, value), often(1, fc.constant('null')), often(1, expression)),
  });
  const inner = tie('typed') as typeof typed;
  const anything = oneOf(
    '1',
    '"a"',
    'true',
    '[]',
    '[1]',
    '["a", 2]',
    '{}',
    '{ a = 1 }',
    '{ a = "x" }',
    '{ b = [true] }',
  );
  return {
    typed: fc.oneof(
      { maxDepth: 3 },
      oneOf(
        loosely('any', anything),
        loosely('any', anything),
        loosely('string', fc.oneof(number, bool, joined('"', several(text, ''), '"'))),
        loosely('number', fc.oneof(number, oneOf('"1"', '"+.5"', '"1e2"', '"1."', '" 1"', '-3'))),
        loosely('bool', fc.oneof(bool, oneOf('"true"', '"0"', '"1"', '"True"'))),
      ),
      fc
        .tuple(oneOf('list', 'set'), inner)
        .map(([kind, { type, value }]) =>
          loosely(`${kind}(${type})`, joined('[', several(value, ', '), ']')),
        ),
      inner.map(({ type, value }) =>
        loosely(`map(${type})`, joined('{', several(joined(key, ' = ', value), ', '), '}')),
      ),
      fc
        .tuple(inner, inner)
        .map(([a, b]) => loosely(`tuple([${a.type}, ${b.type}])`, joined('[', a.value, ', ', b.value, ']'))),
      fc
        .tuple(inner, inner)
        .map(([a, b]) =>
          loosely(
            `object({ a = ${a.type}, b = optional(${b.type}), c = optional(object({ d = optional(number, "5") }), {}) })`,
            joined(
              '{ a = ',
              a.value,
              fc.oneof(fc.constant(''), joined(', b = ', b.value)),
              oneOf('', ', c = null', ', c = { d = 1 }', ', x = 1'),
              ' }',
            ),
          ),
        ),
    ),
  };
}).typed;

/** Pieces of syntax, to damage a text with. */
export const fragment = oneOf(
  ...'" \\ ${ %{ } { [ ] ( ) , . ... = == => : ? ! - * / # /* */ << <<-EOT EOT for in if ~ $ 1 e x'.split(
    ' ',
  ),
  ...['\n', '\r\n', ' ', '\u00a0', '“'],
);

/** `source` with one piece put in or taken out. */
export function damaged(source: fc.Arbitrary<string>): fc.Arbitrary<string> {
  return fc
    .tuple(source, fc.nat(), fc.nat(2), fc.option(fragment, { nil: '' }))
    .map(([whole, at, removed, added]) => {
      const characters = [...whole];
      characters.splice(at % (characters.length + 1), removed, added);
      return characters.join('');
    });
}
