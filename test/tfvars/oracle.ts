import { temporaryFolder, writeFiles } from '../support/files';
import { run, succeeded } from '../support/run';
import { Engine } from '../support/tools';

/** A variable's block and the file that sets it. Its name is `v` and its index. */
export interface Sample {
  block: object;
  file: string;
  json?: boolean;
  /** Gives the outcome in place of the variable's value. */
  expression?: string;
}

export const fileName = ({ json }: Sample, index: number) => `v${index}.auto.tfvars${json ? '.json' : ''}`;

const outcomeOf = ({ expression }: Sample, index: number) =>
  expression ? `try(${expression}, "fails")` : `var.v${index}`;

/**
 * What the engine makes of each sample: its value and type, or `'refused'`. Errors come in phases, so it
 * plans again without the samples that were refused until none is.
 */
export async function askEngine(engine: Engine, samples: Sample[]): Promise<unknown[]> {
  const refused = new Set<number>();
  for (;;) {
    const cwd = temporaryFolder();
    const options = { cwd, env: { HOME: cwd, TF_CLI_CONFIG_FILE: '' } };
    const left = [...samples.entries()].filter(([index]) => !refused.has(index));
    const config = {
      variable: Object.fromEntries(left.map(([index, { block }]) => [`v${index}`, block])),
      output: {
        all: {
          value: `\${{ ${left.map(([index, sample]) => `v${index} = ${outcomeOf(sample, index)}`).join(', ')} }}`,
        },
      },
    };
    writeFiles(cwd, { 'main.tf.json': JSON.stringify(config) });
    writeFiles(
      cwd,
      Object.fromEntries(left.map(([index, sample]) => [fileName(sample, index), sample.file])),
    );

    const plan = await run(engine, ['plan', '-json', '-input=false', '-out=plan'], options);
    const errors = plan.stdout
      .split('\n')
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line).diagnostic)
      .filter((diagnostic) => diagnostic?.severity === 'error');
    const before = refused.size;
    for (const { range, detail, snippet } of errors) {
      const named = /\bv(\d+)\b/.exec(
        `${range?.filename} ${detail} ${JSON.stringify(snippet?.values)} ${snippet?.context}`,
      );
      if (named) refused.add(Number(named[1]));
    }
    if (refused.size > before) continue;

    succeeded(plan);
    const shown = succeeded(await run(engine, ['show', '-json', 'plan'], options));
    const { value, type } = JSON.parse(shown.stdout).planned_values.outputs.all;
    return samples.map((_, index) =>
      refused.has(index) ? 'refused' : { value: value[`v${index}`], type: type[1][`v${index}`] },
    );
  }
}
