import * as path from 'node:path';
import { AnnotationMetadataEntryType, App } from 'cdktf';
import { SynthesizedStack } from '../cdktf/synthesized-stack';
import { describeFinding, Level } from '../common/finding';
import { writeFindingsFile } from '../common/findings-file';
import { distinct, failsSynth, Reported } from './reported';

const ANNOTATION_LEVELS: Record<Level, AnnotationMetadataEntryType> = {
  error: AnnotationMetadataEntryType.ERROR,
  warning: AnnotationMetadataEntryType.WARN,
  info: AnnotationMetadataEntryType.INFO,
  unknown: AnnotationMetadataEntryType.INFO,
};

/** Puts the findings where tools look: into the findings file, and into cdktf's manifest. */
export function record(app: App, stacks: readonly SynthesizedStack[], reported: Reported[]): void {
  writeFindingsFile(
    path.resolve(app.outdir),
    reported.map(({ data }) => data),
  );
  for (const { construct, found, data } of toShow(reported)) {
    // The manifest has annotations only on stacks, so the App's go on the first.
    const owner = stacks.filter(({ stack }) => construct.node.scopes.includes(stack)).at(-1) ?? stacks[0];
    const prefixes = [found.location && data.location, found.severity === 'unknown' && 'unknown'];
    owner?.annotate({
      constructPath: data.constructPath || 'app',
      level: ANNOTATION_LEVELS[found.severity],
      message: [...prefixes, describeFinding(found)].filter(Boolean).join(': '),
    });
  }
}

/** Prints the findings and throws if one is an error, unless the cdktf CLI will do both. */
export function showAndFail(reported: Reported[]): void {
  // The cdktf CLI sets both. It prints the annotations, and would label anything on stderr as an error.
  const continues = process.env.CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS !== undefined;
  if (continues && process.env.CDKTF_OUTDIR !== undefined) return;

  const errors: string[] = [];
  for (const each of toShow(reported)) {
    if (failsSynth(each) && !continues) errors.push(each.text);
    else console.warn(each.text);
  }
  if (errors.length === 0) return;
  const count = errors.length === 1 ? '1 error' : `${errors.length} errors`;
  throw new Error(`Synthesis found ${count}:\n\n${errors.join('\n\n')}\n`);
}

/** Several stacks may report the same about one file. */
function toShow(reported: Reported[]): Reported[] {
  const active = reported.filter(({ data }) => data.suppressionReason === undefined);
  return distinct(active, ({ text }) => text);
}
