// GROUNDWORK_TEST_SEED tries other samples.
import * as path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { evaluate } from '../../src/hcl/evaluate';
import { parseExpression } from '../../src/hcl/parse';
import { Type } from '../../src/hcl/types';
import { toPlain } from '../../src/hcl/value';
import { declare } from '../../src/tfvars/declaration';
import { deliver } from '../../src/tfvars/deliver';
import { callFunction, FUNCTIONS } from '../../src/tfvars/functions';
import { resolve } from '../../src/tfvars/resolve';
import { checkValidations } from '../../src/tfvars/validation';
import { readText } from '../../src/hcl/decode';
import { VariableFiles } from '../../src/tfvars/variable-file';
import { temporaryFolder, writeFiles } from '../support/files';
import { engines } from '../support/tools';
import { CONDITIONS, EXPRESSIONS } from './conditions';
import { damaged, expression, typed } from './generators';
import { askEngine, fileName, Sample } from './oracle';

const seed = Number(process.env.GROUNDWORK_TEST_SEED ?? 1);
const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) =>
  fc.sample(arbitrary, { seed, numRuns, unbiased: true });
const untyped = (value: string, index: number) => ({ block: {}, file: `v${index} = ${value}\n` });

const jsonString = fc.string({ unit: fc.constantFrom(...'a${}%~"\\\n\r\b\0é😀\u2028'), maxLength: 6 });
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(jsonString, jsonString, fc.constantFrom(null, true, -1.5, 1e-7, 0)),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(jsonString, fc.constantFrom('for', '//')), tie('json'), { maxKeys: 3 }),
  ),
}));

const SUITES: Record<string, Sample[]> = {
  expressions: sample(expression, 400).map(untyped),
  'damaged expressions': sample(damaged(expression), 400).map(untyped),
  conversions: sample(
    typed.chain(({ type, value }) => fc.tuple(fc.constant(type), value)),
    400,
  ).map(([type, value], index) => ({
    ...untyped(value, index),
    block: { type },
  })),
  'damaged JSON': sample(damaged(json.map((value) => JSON.stringify(value))), 200).map((value, index) => ({
    block: {},
    file: `{"v${index}": ${value}}`,
    json: true,
  })),
  'validation blocks': CONDITIONS.map(({ type, condition, value }, index) => ({
    ...untyped(value, index),
    block: {
      type,
      validation: [
        { condition: `\${${condition.replaceAll('var.x', `var.v${index}`)}}`, error_message: 'No.' },
      ],
    },
  })),
};

/** As `terraform show -json` writes a type. */
function typeAsJson(type: Type): unknown {
  if ('element' in type) return [type.kind, typeAsJson(type.element)];
  if (type.kind === 'tuple') return ['tuple', type.elements.map(typeAsJson)];
  if (type.kind !== 'object') return type.kind === 'any' ? 'dynamic' : type.kind;
  return [
    'object',
    Object.fromEntries([...type.attributes].map(([name, member]) => [name, typeAsJson(member)])),
  ];
}

function assignmentOf(each: Sample, index: number, folder: string) {
  writeFiles(folder, { [fileName(each, index)]: each.file });
  return new VariableFiles().strongest([path.join(folder, fileName(each, index))], `v${index}`);
}

function askOurselves(samples: Sample[]): unknown[] {
  const folder = temporaryFolder();
  return samples.map((each, index) => {
    const resolution = resolve(declare(`v${index}`, each.block), assignmentOf(each, index, folder));
    if (!resolution.value) return 'refused';
    const [failure] = checkValidations(resolution, new Map([[`v${index}`, resolution]]), {
      defaultsAreFinal: true,
    });
    if (failure) return failure.severity === 'error' ? 'refused' : failure.message;
    return { value: toPlain(resolution.value), type: typeAsJson(resolution.value.type) };
  });
}

/** As we give a number that JavaScript could round. */
const spellLarge = (_: string, value: unknown) =>
  typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER
    ? value.toLocaleString('en', { useGrouping: false })
    : value;

/** Labels each outcome with its sample, and drops the sign of zero, which plans do not keep. */
const labelled = (samples: Sample[], outcomes: unknown[]) =>
  JSON.parse(
    JSON.stringify(
      samples.map((each, index) => ({ ...each, outcome: outcomes[index] })),
      spellLarge,
    ),
  );

function expectSame(samples: Sample[], ours: unknown[], theirs: unknown[]): void {
  const expected = labelled(samples, theirs);
  const differences = labelled(samples, ours).flatMap((each, index) =>
    isDeepStrictEqual(each, expected[index])
      ? []
      : JSON.stringify({ ...each, expected: expected[index].outcome }),
  );
  expect(differences).toEqual([]);
}

test('every function is compared with the engines, and is in the manual', () => {
  const compared = [...CONDITIONS, ...EXPRESSIONS].map(({ condition }) => condition).join();
  const manual = readText(path.join(__dirname, '../../docs/tfvars.md'));
  const isLeftOut = (name: string) =>
    !new RegExp(`\\b${name}\\(`).test(compared) || !manual.includes(`\`${name}\``);
  expect(Object.keys(FUNCTIONS).filter(isLeftOut)).toEqual([]);
});

describe.each(engines)('against %s', (engine) => {
  test.each(Object.entries(SUITES))('%s', async (_, samples) => {
    const theirs = await askEngine(engine, samples);
    expectSame(samples, askOurselves(samples), theirs);
    const refused = theirs.filter((outcome) => outcome === 'refused').length;
    expect(Math.min(refused, samples.length - refused)).toBeGreaterThan(samples.length / 20);
  });

  test('functions give the same values and types', async () => {
    const samples = EXPRESSIONS.map(({ type, condition, value }, index) => ({
      ...untyped(value, index),
      block: { type },
      expression: condition.replaceAll('var.x', `var.v${index}`),
    }));
    const folder = temporaryFolder();
    const ours = samples.map((each, index) => {
      const { value } = resolve(declare(`v${index}`, each.block), assignmentOf(each, index, folder));
      const expression = parseExpression(`try(${each.expression}, "fails")`);
      const result = evaluate(expression, { lookUp: () => value, call: callFunction });
      return { value: toPlain(result), type: typeAsJson(result.type) };
    });
    expectSame(samples, ours, await askEngine(engine, samples));
    expect(ours.filter(({ value }) => value === 'fails').length).toBeLessThan(samples.length / 2);
  });

  test('a value from JSON is delivered unchanged', async () => {
    const values = sample(json, 200);
    const folder = temporaryFolder();
    const samples = values.map((value, index) => {
      deliver(folder, [
        assignmentOf(
          { block: {}, file: JSON.stringify({ [`v${index}`]: value }), json: true },
          index,
          folder,
        ),
      ]);
      return { block: {}, file: readText(path.join(folder, 'groundwork.auto.tfvars')) };
    });
    expectSame(
      samples,
      (await askEngine(engine, samples)).map((outcome: any) => outcome.value),
      values,
    );
  });
});
