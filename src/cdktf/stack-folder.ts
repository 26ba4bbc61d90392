import * as path from 'node:path';
import { App, Manifest, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';

/**
 * The absolute path of the folder into which synth writes the stack of `construct`.
 *
 * `manifest.forStack()` knows it too, but its first call copies the stack's dependencies into the
 * manifest, so that any added later would be lost.
 */
export function stackFolderOf(construct: IConstruct): string {
  return path.resolve(App.of(construct).outdir, Manifest.stacksFolder, TerraformStack.of(construct).node.id);
}
