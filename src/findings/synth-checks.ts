/** Runs the checks of aspects and constructs at the end of a synth. */
import * as path from 'node:path';
import { App, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import { existingStateOf, stateOf } from '../cdktf/state';
import { onAppSynthesized, validateInUnitTests } from '../cdktf/synth-hooks';
import { SynthesizedStack } from '../cdktf/synthesized-stack';
import { RuleFinding } from '../common/finding';
import { removeFindingsFile } from '../common/findings-file';
import { removeLeftovers } from './leftovers';
import { record, showAndFail } from './publish';
import { distinct, failsSynth, Reported, reportedOn } from './reported';
import { Finding } from './types';
import { unusedSuppressions } from './unused-suppressions';

/** What a check works with. */
export interface CheckRun {
  readonly stacks: readonly SynthesizedStack[];
  /** Also those outside an aspect's scope. */
  readonly allStacks: readonly SynthesizedStack[];
  /** The app's output folder, absolute. */
  readonly outdir: string;
  /**
   * Reports findings on a construct, which decides the suppressions and overrides that apply: choose the
   * narrowest. Equal findings about a file are shown once, however many stacks report them.
   */
  readonly report: (construct: IConstruct, findings: Iterable<RuleFinding>) => void;
  /** Runs `check` once the others are done, for one that looks at the files they write. */
  readonly afterwards: (check: () => void) => void;
}

export type SynthCheck = (run: CheckRun) => void;

interface AppChecks {
  readonly checks: SynthCheck[];
  /** Set while the checks run. */
  run?: CheckRun;
  /** Of the last synth. */
  reported?: Reported[];
  /** Whether findings are only collected, and neither printed nor thrown. */
  isQuiet?: boolean;
}

const STATE = 'checks';

/**
 * Lets a plain construct report findings, with no aspect. `check` runs once per synth, after every stack
 * is written, and gets the construct's own stack. The stack itself may be given as `construct`.
 *
 *     reportAtSynth(this, () => checkCloudConfig(text));
 *     reportAtSynth(stack, ({ runsRemotely }) => (runsRemotely ? [finding(NO_NODE, { ... })] : []));
 */
export function reportAtSynth(
  construct: IConstruct,
  check: (stack: SynthesizedStack) => Iterable<RuleFinding>,
): void {
  const own = TerraformStack.of(construct);
  addSynthCheck(construct, ({ stacks, report }) => {
    const synthesized = stacks.find(({ stack }) => stack === own);
    if (synthesized) report(construct, check(synthesized));
  });
  validateInUnitTests(construct, () =>
    [...check(SynthesizedStack.inMemory(own))]
      .map((found) => reportedOn(construct, found))
      .filter(failsSynth)
      .map(({ text }) => text),
  );
}

/** Reports one finding: in this synth if its checks are running, and otherwise in every one to come. */
export function reportFinding(construct: IConstruct, found: RuleFinding): void {
  const { run } = checksOf(construct);
  if (run) run.report(construct, [found]);
  else if (construct.node.scopes.some(TerraformStack.isStack)) reportAtSynth(construct, () => [found]);
  else addSynthCheck(construct, ({ report }) => report(construct, [found]));
}

/** Runs `check` with all the app's stacks, once they are written. */
export function addSynthCheck(scope: IConstruct, check: SynthCheck): void {
  checksOf(scope).checks.push(check);
}

/** Makes synth write its findings, even where no check is added. */
export function enableFindings(scope: IConstruct): void {
  checksOf(scope);
}

export function synthQuietly(scope: IConstruct): void {
  const state = checksOf(scope);
  state.isQuiet = true;
  try {
    App.of(scope).synth();
  } finally {
    state.isQuiet = false;
  }
}

export function findingsUnder(scope: IConstruct): Finding[] {
  const { reported } = existingStateOf<AppChecks>(scope.node.root, STATE) ?? { reported: [] };
  if (!reported) throw new Error('Findings are known only after app.synth(). In a test, call collect().');
  return reported.filter(({ construct }) => construct.node.scopes.includes(scope)).map(({ data }) => data);
}

function checksOf(scope: IConstruct): AppChecks {
  const app = App.of(scope);
  return stateOf(app, STATE, () => {
    const state: AppChecks = { checks: [] };
    // If this synth ends before its checks, the last one's findings must not pass for its own.
    removeFindingsFile(app.outdir);
    onAppSynthesized(app, (writeManifest) => {
      const stacks = SynthesizedStack.allOf(app);
      state.reported = runChecks(app, stacks, state);
      record(app, stacks, state.reported);
      writeManifest();
      if (!state.isQuiet) showAndFail(state.reported);
    });
    return state;
  });
}

function runChecks(app: App, stacks: SynthesizedStack[], state: AppChecks): Reported[] {
  const reported: Reported[] = [];
  const queue = [...state.checks];
  const run: CheckRun = {
    stacks,
    allStacks: stacks,
    outdir: path.resolve(app.outdir),
    report: (construct, findings) => {
      for (const found of findings) reported.push(reportedOn(construct, found));
    },
    afterwards: (check) => queue.push(check),
  };
  removeLeftovers(app, stacks);
  state.run = run;
  try {
    for (const check of queue) check(run);
  } finally {
    state.run = undefined;
  }
  reported.push(...unusedSuppressions(app, reported));
  return distinct(reported, ({ text, data }) => `${data.constructPath}\n${text}`);
}
