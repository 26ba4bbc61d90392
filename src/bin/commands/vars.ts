import { Command, Option } from 'commander';
import { didYouMean } from '../../common/did-you-mean';
import { UserError } from '../../common/errors';
import { formatFinding } from '../../common/finding';
import { Folder } from '../../tfvars/discovery';
import { ExplainedStack, ExplainedVariable, explainStack, Outcome } from '../../tfvars/explain';
import { readRecord } from '../../tfvars/record';
import { VariableFiles } from '../../tfvars/variable-file';
import { findingAsJson } from '../finding-json';
import { outputFolder } from '../output-folder';

interface Options {
  var?: string[];
  varFile?: string[];
  command: 'plan' | 'apply';
  output?: string;
  json?: boolean;
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export const varsCommand = new Command('vars')
  .description("Show each variable's value under cdktf deploy, its source and what it overrode")
  .argument('[stacks...]', 'the stacks to show (default: all)')
  .option('--var <name=value>', 'as you would pass it to cdktf deploy; repeatable', collect)
  .option('--var-file <file>', 'as you would pass it to cdktf deploy; repeatable', collect)
  .addOption(
    new Option('--command <name>', 'whose TF_CLI_ARGS_<name> counts')
      .choices(['plan', 'apply'])
      .default('apply'),
  )
  .option('-o, --output <folder>', "the app's output folder (default: as in cdktf.json)")
  .option('--json', 'print JSON')
  .action((names: string[], options: Options) => {
    const recorded = readRecord(outputFolder(options.output));
    const known = recorded.map(({ name }) => name);
    for (const name of names.filter((each) => !known.includes(each))) {
      throw new UserError(
        `No TfvarsAspect covers a stack "${name}".${didYouMean(name, known)} There are: ${known.join(', ')}.`,
      );
    }
    const files = new VariableFiles();
    const invocation = {
      env: process.env,
      command: options.command,
      vars: options.var ?? [],
      varFiles: options.varFile ?? [],
    };
    const stacks = recorded
      .filter(({ name }) => names.length === 0 || names.includes(name))
      .map((stack) => explainStack(stack, new Folder(stack.projectFolder), files, invocation, recorded));

    console.log(options.json ? asJson(stacks) : stacks.map(asText).join('\n\n'));
    if (stacks.some(({ findings }) => findings.some(({ severity }) => severity === 'error')))
      process.exitCode = 1;
  });

function asJson(stacks: ExplainedStack[]): string {
  const listed = stacks.map((stack) => ({ ...stack, findings: stack.findings.map(findingAsJson) }));
  return JSON.stringify({ version: 1, stacks: listed }, null, 2);
}

function asText({ name, variables, findings }: ExplainedStack): string {
  const lines =
    variables.length + findings.length === 0 ? ['  no variables'] : variables.flatMap(variableLines);
  return [`Stack ${name}`, ...lines, ...findings.map((found) => `\n${formatFinding(found, name)}`)].join(
    '\n',
  );
}

function variableLines(variable: ExplainedVariable): string[] {
  const { name, sensitive, source, overrode, withoutCdktf } = variable;
  const shown = (outcome: Outcome) => {
    if (!outcome.source) return '(not set)';
    return sensitive ? '(sensitive)' : (JSON.stringify(outcome.value) ?? '(invalid)');
  };
  const details = [
    source && `from ${source}${overrode.length > 0 ? `, over ${overrode.join(', ')}` : ''}`,
    withoutCdktf &&
      `without the cdktf CLI: ${shown(withoutCdktf)}${withoutCdktf.source ? ` from ${withoutCdktf.source}` : ''}`,
  ];
  return [`  ${name} = ${shown(variable)}`, ...details.filter(Boolean).map((detail) => `      ${detail}`)];
}
