/** The points of a synth at which the library's code runs. cdktf has no public hook for any of them. */
import * as path from 'node:path';
import { App, ISynthesisSession, TerraformStack } from 'cdktf';
import { Construct, IConstruct } from 'constructs';
import { brokenContract } from './private-fields';
import { stackFolderOf } from './stack-folder';
import { stateOf } from './state';

/** The hook that TerraformAsset uses. */
const CUSTOM_SYNTHESIS = Symbol.for('cdktf/customSynthesis');

/** It must call `writeManifest`, and may add annotations before. */
type LastStep = (writeManifest: () => void) => void;

interface Hooks {
  /** The stacks that the running `app.synth()` has begun with. */
  readonly prepared: Set<TerraformStack>;
  /** The constructs that have files to write, and whether the running synth has let them. */
  readonly hasWritten: Map<IConstruct, boolean>;
  lastStep?: LastStep;
}

/**
 * Calls `write` with the stack's output folder, after aspects and validations and before the stack's
 * configuration and annotations are written. Children go first. One call per construct.
 */
export function onSynthesize(construct: Construct, write: (stackFolder: string) => void): void {
  const stack = TerraformStack.of(construct);
  const { hasWritten } = hooksOf(construct);
  watchStack(stack);
  hasWritten.set(construct, false);
  const onSession = ({ outdir, manifest }: ISynthesisSession) => {
    const folder = path.resolve(outdir, manifest.forStack(stack).workingDirectory);
    if (outdir === App.of(stack).outdir && folder !== stackFolderOf(stack)) {
      throw brokenContract(`it writes the stack to ${folder}`);
    }
    // Blocks ask for their files when they are resolved, and Testing.fullSynth has not done that yet.
    if (!isInAppSynth(stack)) stack.toTerraform();
    write(folder);
    hasWritten.set(construct, true);
  };
  Object.defineProperty(construct, CUSTOM_SYNTHESIS, { value: { onSynthesize: onSession } });
}

/**
 * Makes `step` the last step of `app.synth()`, when every stack is written. An App's validation comes at
 * the same point, but `skipValidation` would turn it off, and with it the files that aspects deliver.
 */
export function onAppSynthesized(scope: IConstruct, step: LastStep): void {
  hooksOf(scope).lastStep = step;
}

/** Adds a validation for cdktf's `Testing` functions, which synthesize one stack and never reach that step. */
export function validateInUnitTests(construct: IConstruct, validate: () => string[]): void {
  const stack = TerraformStack.of(construct);
  watchStack(stack);
  construct.node.addValidation({ validate: () => (isInAppSynth(stack) ? [] : validate()) });
}

function isInAppSynth(stack: TerraformStack): boolean {
  return hooksOf(stack).prepared.has(stack);
}

/** Only `app.synth()` prepares a stack. It cannot be wrapped itself: Python and Go call it on the prototype. */
function watchStack(stack: TerraformStack): void {
  stateOf(stack, 'watched', () => {
    const prepare = stack.prepareStack.bind(stack);
    stack.prepareStack = () => {
      hooksOf(stack).prepared.add(stack);
      prepare();
    };
  });
}

function hooksOf(scope: IConstruct): Hooks {
  const app = App.of(scope);
  return stateOf(app, 'synth-hooks', () => {
    if (typeof app.manifest?.writeToFile !== 'function') throw brokenContract('it writes no manifest');
    const hooks: Hooks = { prepared: new Set(), hasWritten: new Map() };
    const writeManifest = app.manifest.writeToFile.bind(app.manifest);
    app.manifest.writeToFile = () => {
      hooks.prepared.clear();
      requireFilesWritten(app, hooks);
      if (hooks.lastStep) hooks.lastStep(writeManifest);
      else writeManifest();
    };
    return hooks;
  });
}

function requireFilesWritten(app: App, { hasWritten }: Hooks): void {
  for (const [construct, written] of hasWritten) {
    hasWritten.set(construct, false);
    // The app may have removed the construct from the tree.
    if (written || !app.node.findAll().includes(construct)) continue;
    throw new Error(
      `The synthesizer of the stack "${TerraformStack.of(construct).node.path}" did not let ` +
        "cdktf-groundwork write its files. A custom synthesizer must call the stack's original one.",
    );
  }
}
