import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { StackFiles } from '../../cdktf/stack-files';
import { stateOf } from '../../cdktf/state';
import { updateFile } from '../../common/write-file';
import { reportAtSynth } from '../../findings/synth-checks';
import { carriedNodeOf, copyExecutable } from './carried-node';
import { checkRemoteRunner } from './runner-rules';

/**
 * Puts the runner into the stack's folder, and returns the program and first argument that start it.
 * An action's name comes next. Ask at synth, since a Node may be carried at any time before.
 */
export function runnerCommand(scope: Construct): [program: string, script: string] {
  const stack = TerraformStack.of(scope);
  const files = StackFiles.of(stack);
  const script = stateOf(stack, 'runner', () => {
    reportAtSynth(stack, ({ runsRemotely }) => (runsRemotely ? checkRemoteRunner(carriedNodeOf(stack)) : []));
    // The build turns the runner into a module's text, so that it comes along when an app is bundled.
    return files.add('runner.cjs', (file) => updateFile(file, require('./runner.generated') as string));
  });
  const node = carriedNodeOf(stack);
  if (!node) return ['node', script];
  const name = node.system === 'Windows' ? 'node.exe' : 'node';
  return [files.add(name, (file) => copyExecutable(node.file, file)), script];
}

/** The same for an action that may download, which needs the HTTP client beside the runner. */
export function downloadingRunnerCommand(scope: Construct): [program: string, script: string] {
  StackFiles.of(scope).add('undici.cjs', (file) => updateFile(file, require('./undici.generated') as string));
  return runnerCommand(scope);
}
