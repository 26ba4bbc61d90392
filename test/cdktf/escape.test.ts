import { TerraformVariable } from 'cdktf';
import fc from 'fast-check';
import { PlainResource } from '../../src/cdktf/blocks';
import { literal, literalAroundTokens } from '../../src/cdktf/escape';
import { Project } from '../support/project';
import { engines } from '../support/tools';

const pieces = [
  '$',
  '%',
  '{',
  '}',
  '${',
  '%{',
  '"',
  '\\',
  '\n',
  '\r',
  '\t',
  'a',
  ' ',
  'é',
  '${a}',
  '\\u0041',
];
const texts = fc.sample(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 }), {
  seed: 1,
  numRuns: 400,
});

describe.each(engines)('%s', (engine) => {
  test.each([false, true])(
    'reads back any text, alone, as a key and around tokens (hcl: %s)',
    async (hcl) => {
      const project = new Project({ engine, hcl });
      project.synth((stack) => {
        const token = new TerraformVariable(stack, 'name', { type: 'string', default: 'X' }).stringValue;
        new PlainResource(stack, 'texts', 'terraform_data', () => ({
          input: texts.map((text) => ({
            [literal(`key ${text}`)]: literal(text),
            mixed: literalAroundTokens(text + token + text + token),
          })),
        }));
      });
      await project.apply();
      expect(JSON.parse(project.stateText()).resources[0].instances[0].attributes.input.value).toEqual(
        texts.map((text) => ({ [`key ${text}`]: text, mixed: `${text}X${text}X` })),
      );
    },
  );
});
