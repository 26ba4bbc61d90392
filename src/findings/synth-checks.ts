import { App, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import type { RuleFinding } from '../common/finding';
import type { Reported } from './run-checks';
import type { SynthesizedStack } from './synthesized-stack';
import type { Finding } from './types';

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

const apps = new WeakMap<IConstruct, { checks: SynthCheck[]; reported?: Reported[] }>();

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
}

/** Runs `check` with all the app's stacks, once they are written. */
export function addSynthCheck(scope: IConstruct, check: SynthCheck): void {
  const app = App.of(scope);
  if (!apps.has(app)) install(app);
  apps.get(app)!.checks.push(check);
}

export function findingsUnder(scope: IConstruct): Finding[] {
  const { reported } = apps.get(scope.node.root) ?? { reported: [] };
  if (!reported) throw new Error('Findings are known only after app.synth().');
  return reported.filter(({ construct }) => construct.node.scopes.includes(scope)).map(({ data }) => data);
}

/**
 * Writing the manifest is the last step of `app.synth()`. An App validation comes at the same point, but
 * `skipValidation` would turn it off, and with it the files that aspects deliver.
 */
function install(app: App): void {
  apps.set(app, { checks: [] });
  const state = apps.get(app)!;
  const writeManifest = app.manifest.writeToFile.bind(app.manifest);
  app.manifest.writeToFile = () => {
    const { runChecks, publish } = require('./run-checks') as typeof import('./run-checks');
    state.reported = runChecks(app, state.checks);
    publish(app, state.reported, writeManifest);
  };
}
