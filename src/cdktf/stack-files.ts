import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { reportAtSynth } from '../findings/synth-checks';
import { LONG_TEXTS_FILE } from '../common/long-texts-file';
import { updateFile } from '../common/write-file';
import { carriedNodeOf, copyExecutable } from './carried-node';
import { quoteText } from './hcl-output';
import { onSynthesize } from './on-synthesize';

const FOLDER = 'groundwork';
const ID = 'groundwork-staging';
const RUNNER = 'runner.cjs';
const HTTP_CLIENT = 'undici.cjs';

/** Our folder inside a stack's folder: the runner, its jobs and their files. */
export class StackFiles extends Construct {
  static of(scope: Construct): StackFiles {
    const stack = TerraformStack.of(scope);
    return (stack.node.tryFindChild(ID) as StackFiles | undefined) ?? new StackFiles(stack, ID);
  }

  private readonly writers = new Map<string, (absolutePath: string) => void>();
  private readonly longTexts = new Map<string, string>();

  private constructor(stack: TerraformStack, id: string) {
    super(stack, id);
    onSynthesize(this, (stackFolder) => {
      this.write(path.join(stackFolder, FOLDER));
      this.writeLongTexts(path.join(stackFolder, LONG_TEXTS_FILE));
    });
  }

  /**
   * Has `write` create or update the file or folder `name` at synth. What an earlier synth left under
   * other names is removed. Returns the path relative to the stack folder, where Terraform runs.
   */
  add(name: string, write: (absolutePath: string) => void): string {
    this.writers.set(name, write);
    return `${FOLDER}/${name}`;
  }

  addJson(name: string, content: () => unknown): string {
    return this.add(name, (file) => updateFile(file, JSON.stringify(content())));
  }

  /**
   * Returns a reference to the text. Terraform parses a string in JSON syntax anew at each of dozens of
   * steps, and one in its native syntax once.
   */
  addLongText(name: string, text: string): string {
    this.longTexts.set(`groundwork-${name}`, text);
    return `\${local.groundwork-${name}}`;
  }

  /**
   * The program and first argument that start the runner. An action's name comes next.
   * Ask at synth, since a Node may be carried at any time before.
   */
  runnerCommand(): [program: string, script: string] {
    if (!this.writers.has(RUNNER)) this.checkRemoteRuns();
    const script = this.addBundle(RUNNER);
    const node = carriedNodeOf(this);
    if (!node) return ['node', script];
    const name = node.system === 'Windows' ? 'node.exe' : 'node';
    return [this.add(name, (file) => copyExecutable(node.file, file)), script];
  }

  /** Lets the runner download. */
  addHttpClient(): void {
    this.addBundle(HTTP_CLIENT);
  }

  private addBundle(name: string): string {
    return this.add(name, (file) =>
      updateFile(file, fs.readFileSync(path.join(__dirname, '../../lib', name))),
    );
  }

  private checkRemoteRuns(): void {
    reportAtSynth(TerraformStack.of(this), ({ runsRemotely }) => {
      if (!runsRemotely) return [];
      const { checkRemoteRunner } = require('./runner-rules') as typeof import('./runner-rules');
      return checkRemoteRunner(carriedNodeOf(this));
    });
  }

  private write(folder: string): void {
    fs.mkdirSync(folder, { recursive: true });
    for (const name of fs.readdirSync(folder)) {
      if (!this.writers.has(name)) fs.rmSync(path.join(folder, name), { recursive: true });
    }
    for (const [name, write] of this.writers) write(path.join(folder, name));
  }

  private writeLongTexts(file: string): void {
    const lines = [...this.longTexts].map(([name, text]) => `  ${name} = ${quoteText(text)}\n`);
    if (lines.length > 0) updateFile(file, `locals {\n${lines.join('')}}\n`);
    else fs.rmSync(file, { force: true });
  }
}
