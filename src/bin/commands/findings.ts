import * as fs from 'node:fs';
import * as path from 'node:path';
import { Command, Option } from 'commander';
import { describeFinding, Level } from '../../common/finding';
import { readFindingsFile, RecordedFinding } from '../../common/findings-file';
import { asAnnotations } from '../findings/github';
import { Report, shownIn } from '../findings/report';
import { asSarif } from '../findings/sarif';
import { outputFolder } from '../output-folder';

const FORMATS = { text: asText, json: asJson, sarif: asSarif, github: asAnnotations };

/** Most severe first. What cannot be known is never a failure. */
const FAILING_LEVELS: Level[] = ['error', 'warning', 'info'];

interface Options {
  readonly format: keyof typeof FORMATS;
  readonly failOn?: Level;
  readonly output?: string;
}

export const findingsCommand = new Command('findings')
  .description("Print the last synth's findings, with paths from the repository's root")
  .addOption(
    new Option('--format <format>', 'how to print them').choices(Object.keys(FORMATS)).default('text'),
  )
  .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
  .addOption(
    new Option('--fail-on <severity>', 'exit with 1 if there is a finding this severe, or more').choices(
      FAILING_LEVELS,
    ),
  )
  .option('-o, --output <folder>', "the app's output folder (default: as in cdktf.json)")
  .action(({ format, failOn, output }: Options) => {
    const report = readReport(outputFolder(output));
    process.stdout.write(FORMATS[format](report));
    const failing = failOn ? FAILING_LEVELS.slice(0, FAILING_LEVELS.indexOf(failOn) + 1) : [];
    if (shownIn(report).some(({ severity }) => failing.includes(severity))) process.exitCode = 1;
  });

function readReport(outdir: string): Report {
  const { projectFolder, findings } = readFindingsFile(outdir);
  const root = repositoryOf(projectFolder) ?? projectFolder;
  const fromRoot = (file: string) =>
    path.relative(root, path.resolve(projectFolder, file)).replaceAll(path.sep, '/');
  const relocated = (found: RecordedFinding): RecordedFinding => {
    if (found.file === undefined) return found;
    const file = fromRoot(found.file);
    return { ...found, file, location: file + found.location.slice(found.file.length) };
  };
  return { projectFile: fromRoot('cdktf.json'), findings: findings.map(relocated) };
}

function repositoryOf(folder: string): string | undefined {
  if (fs.existsSync(path.join(folder, '.git'))) return folder;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : repositoryOf(parent);
}

function asText(report: Report): string {
  const texts = shownIn(report).map(
    (found) => `${found.location}: ${found.severity}: ${describeFinding(found)}`,
  );
  return `${texts.join('\n\n') || 'No findings.'}\n`;
}

function asJson({ findings }: Report): string {
  return `${JSON.stringify({ version: 1, findings }, null, 2)}\n`;
}
