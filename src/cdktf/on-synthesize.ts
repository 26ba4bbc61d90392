import * as path from 'node:path';
import { ISynthesisSession, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';

/**
 * Calls `write` with the stack's output folder, after aspects and validations and before the stack's
 * configuration and annotations are written. Children go first. One call per construct.
 */
export function onSynthesize(construct: Construct, write: (stackFolder: string) => void): void {
  const onSession = ({ outdir, manifest }: ISynthesisSession) =>
    write(path.resolve(outdir, manifest.forStack(TerraformStack.of(construct)).workingDirectory));
  // The hook that TerraformAsset uses. cdktf exports no function to set it.
  Object.defineProperty(construct, Symbol.for('cdktf/customSynthesis'), {
    value: { onSynthesize: onSession },
  });
}
