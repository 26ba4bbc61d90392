import { defineRule, displayPath, finding, RuleFinding } from '../common/finding';
import { FileAssignment, VariableFiles } from './variable-file';

const UNLOADED = defineRule({
  id: 'tfvars-not-loaded',
  severity: 'info',
  summary:
    'A file such as `prod.tfvars` lies beside `cdktf.json` and sets variables, but no stack loads it. Only `--var-file` would.',
});

/** `unloaded` are files that no stack loads. One that sets none of `names` is for something else, such as a backend. */
export function checkUnloaded(unloaded: string[], names: Set<string>, files: VariableFiles): RuleFinding[] {
  return unloaded
    .filter((file) => files.read(file).assignments.some(({ name }) => names.has(name)))
    .map((file) =>
      finding(UNLOADED, {
        location: { file },
        subject: displayPath(file),
        message: 'No stack loads this file, so its values count only where it is passed with --var-file.',
        remedy: `${howToLoad(file)} If it is passed with --var-file, suppress this note.`,
      }),
    );
}

/** The start of a remedy for a variable that only such files set. */
export function unloadedRemedy(assignments: FileAssignment[]): string {
  const [first, ...others] = assignments.map(({ location }) => location.file);
  const names = [first!, ...others].map(displayPath).join(' and ');
  return `It is set in ${names}, which no stack loads. ${howToLoad(first!)}`;
}

function howToLoad(file: string): string {
  return `Add ${JSON.stringify(displayPath(file))} to the files option of the TfvarsAspect.`;
}
