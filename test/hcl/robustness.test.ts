import fc from 'fast-check';
import { decodeText } from '../../src/hcl/decode';
import { HclError, NotEvaluable } from '../../src/hcl/error';
import { evaluate } from '../../src/hcl/evaluate';
import { parseExpression, parseHcl, parseJson, parseTemplate } from '../../src/hcl/parse';
import { toPlain } from '../../src/hcl/value';
import { damaged, expression, fragment } from '../tfvars/generators';

const READERS = [
  (text: string) => parseHcl(`a = ${text}\n`).attributes.map(({ value }) => toPlain(evaluate(value))),
  (text: string) => parseHcl(text),
  (text: string) => toPlain(evaluate(parseJson(text))),
  (text: string) => toPlain(evaluate(parseTemplate(text))),
];

/** Any other error is a crash: a stack overflow, a TypeError or the parser generator's own. */
function readsOrRefuses(text: string): void {
  for (const read of READERS) {
    try {
      read(text);
    } catch (error) {
      if (error instanceof NotEvaluable) continue;
      if (!(error instanceof HclError)) throw error;
      expect(error.line).toBeLessThanOrEqual(text.split('\n').length + 1);
    }
  }
}

describe('the parser ends with a result or an error of its own', () => {
  const soup = (maxLength: number) =>
    fc.array(fragment, { maxLength, size: 'max' }).map((parts) => parts.join(''));
  test.each([
    ['any text', fc.string({ unit: 'binary' }), 500],
    ['any bytes', fc.uint8Array().map((bytes) => decodeText(Buffer.concat([Buffer.from('  '), bytes]))), 500],
    ['pieces of syntax', soup(12), 3000],
    ['damaged expressions', damaged(damaged(expression)), 2000],
    ['damaged JSON', damaged(fc.json({ maxDepth: 3 })), 1000],
    // Backtracking would make these take exponential time, and recursion would overflow the stack.
    [
      'a piece that repeats',
      fc.tuple(soup(4), fc.constantFrom(45, 5000)).map(([unit, times]) => unit.repeat(times)),
      600,
    ],
  ])('%s', (_, texts, numRuns) => fc.assert(fc.property(texts, readsOrRefuses), { seed: 1, numRuns }));
});

const compute = (text: string) => toPlain(evaluate(parseExpression(text)));

describe.each([
  ['lists', '[', ']'],
  ['objects', '{a=', '}'],
  ['parentheses', '(', ')'],
  ['templates', '"x${', '}"'],
  ['signs', '-', ''],
  ['conditionals', 'false ? 0 : ', ''],
  ['indexes', '[0, 1][', ']'],
  ['splats', '', '[*]'],
])('nested %s', (_, open, close) => {
  const nested = (depth: number) => `${open.repeat(depth)}1${close.repeat(depth)}`;
  test('work at 90 levels', () => expect(JSON.stringify(compute(nested(90)))).toContain('1'));
  test('are refused at 100,000', () => expect(() => compute(nested(100_000))).toThrow('limit of 100 levels'));
});

test('nested blocks, directives and JSON are refused too', () => {
  expect(() => parseHcl('a {\n'.repeat(100_000))).toThrow('limit of 100 levels');
  expect(() => parseTemplate('%{if true}'.repeat(10_000))).toThrow('limit of 100 levels');
  expect(() => parseJson('['.repeat(100_000))).toThrow('limit of 100 levels');
});

test('long flat input needs no deep stack', () => {
  expect(compute(`0${' + 1'.repeat(50_000)}`)).toBe(50_000);
  expect(compute(`[${'1,'.repeat(200_000)}]`)).toHaveLength(200_000);
  expect(compute(`<<-E\n${'  x\n'.repeat(200_000)}E\n`)).toBe('x\n'.repeat(200_000));
});

test.each([
  ['loops in loops', `${'[for v in [0,1,2,3,4,5,6,7,8,9] : '.repeat(12)}v${']'.repeat(12)}`, 'steps'],
  ['a list that doubles', `${'[for v in '.repeat(45)}[1]${' : [v, v]]'.repeat(45)}`, 'steps'],
  ['a string that doubles', `${'[for v in '.repeat(45)}["x"]${' : "${v}${v}"]'.repeat(45)}`, 'steps'],
  ['a value that deepens', `${'[for v in '.repeat(45)}[1]${' : [[[v]]]]'.repeat(45)}`, '100 levels'],
  ['a huge number', '"x${1e999999999}"', 'exponent'],
  ['a number beyond every range', '1e99999999999999999999', 'exponent'],
])('%s cannot take all time or memory', (_, text, limit) => expect(() => compute(text)).toThrow(limit));
