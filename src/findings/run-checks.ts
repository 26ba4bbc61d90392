import * as path from 'node:path';
import { AnnotationMetadataEntryType, App, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import {
  describeFinding,
  displayPath,
  formatFinding,
  formatLocation,
  Level,
  RuleFinding,
} from '../common/finding';
import { updateFile } from '../common/write-file';
import { removeLeftovers } from './leftovers';
import { applyPolicy } from './policy';
import { CheckRun, SynthCheck } from './synth-checks';
import { SynthesizedStack } from './synthesized-stack';
import { Finding, Severity } from './types';

export interface Reported {
  readonly construct: IConstruct;
  readonly found: RuleFinding;
  readonly text: string;
  readonly data: Finding;
}

const REPORT_FILE = 'groundwork-findings.json';

const ANNOTATION_LEVELS: Record<Level, AnnotationMetadataEntryType> = {
  error: AnnotationMetadataEntryType.ERROR,
  warning: AnnotationMetadataEntryType.WARN,
  info: AnnotationMetadataEntryType.INFO,
  unknown: AnnotationMetadataEntryType.INFO,
};

export function runChecks(app: App, checks: SynthCheck[]): Reported[] {
  const reported: Reported[] = [];
  const queue = [...checks];
  const stacks = app.node
    .findAll()
    .filter(TerraformStack.isStack)
    .map((stack) => new SynthesizedStack(app, stack));
  const run: CheckRun = {
    stacks,
    allStacks: stacks,
    outdir: path.resolve(app.outdir),
    report: (construct, findings) => {
      for (const found of findings) reported.push(judge(construct, found));
    },
    afterwards: (check) => queue.push(check),
  };
  removeLeftovers(app, run);
  for (const check of queue) check(run);
  return distinct(reported, ({ text, data }) => `${data.constructPath}\n${text}`);
}

/** Shows each finding once, in the way that suits how the app was started, and fails on errors. */
export function publish(app: App, reported: Reported[], writeManifest: () => void): void {
  const report = { version: 1, findings: reported.map(({ data }) => data) };
  updateFile(path.join(app.outdir, REPORT_FILE), `${JSON.stringify(report, null, 2)}\n`);

  const active = reported.filter(({ data }) => data.suppressionReason === undefined);
  const shown = distinct(active, ({ text }) => text);
  for (const each of shown) annotate(app, each);
  writeManifest();

  // The cdktf CLI sets both. It prints the annotations and fails on errors itself, and it would label
  // anything on stderr as an error.
  const continues = process.env.CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS !== undefined;
  if (continues && process.env.CDKTF_OUTDIR !== undefined) return;

  const errors: string[] = [];
  for (const { found, text } of shown) {
    if (found.severity === 'error' && !continues) errors.push(text);
    else console.warn(text);
  }
  if (errors.length === 0) return;
  const count = errors.length === 1 ? '1 error' : `${errors.length} errors`;
  throw new Error(`Synthesis found ${count}:\n\n${errors.join('\n\n')}\n`);
}

function judge(construct: IConstruct, original: RuleFinding): Reported {
  const found = applyPolicy(construct, original);
  const { location, severity, ...rest } = found;
  const constructPath = construct.node.path;
  const data: Finding = {
    ...rest,
    severity: severity as Severity,
    location: location ? formatLocation(location) : constructPath || 'app',
    constructPath,
    file: location && displayPath(location.file),
    line: location?.line,
  };
  return { construct, found, text: formatFinding(found, data.location), data };
}

/** The manifest has annotations only on stacks, so the App's go on the first. */
function annotate(app: App, { construct, found, data }: Reported): void {
  const stack = construct.node.scopes.filter(TerraformStack.isStack).at(-1);
  const manifest = stack ? app.manifest.forStack(stack) : Object.values(app.manifest.stacks)[0];
  const prefixes = [found.location && data.location, found.severity === 'unknown' && 'unknown'];
  manifest?.annotations.push({
    constructPath: data.constructPath || 'app',
    level: ANNOTATION_LEVELS[found.severity],
    message: [...prefixes, describeFinding(found)].filter(Boolean).join(': '),
  });
}

function distinct<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
