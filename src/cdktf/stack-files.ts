import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { LONG_TEXTS_FILE } from '../common/long-texts-file';
import { updateFile } from '../common/write-file';
import { quoteText } from '../hcl/quote';
import { stackFolderOf } from './stack-folder';
import { onSynthesize } from './synth-hooks';

export const FILES_FOLDER = 'groundwork';
const ID = 'groundwork-files';

/** Our folder inside a stack's folder: the runner, its jobs and their files. */
export class StackFiles extends Construct {
  static of(scope: Construct): StackFiles {
    const stack = TerraformStack.of(scope);
    return (stack.node.tryFindChild(ID) as StackFiles | undefined) ?? new StackFiles(stack, ID);
  }

  /** Removes what an earlier synth wrote for constructs that the stack no longer has. */
  static removeIfUnused(stack: TerraformStack): void {
    if (stack.node.tryFindChild(ID)) return;
    for (const name of [FILES_FOLDER, LONG_TEXTS_FILE]) {
      fs.rmSync(path.join(stackFolderOf(stack), name), { recursive: true, force: true });
    }
  }

  private readonly writers = new Map<string, (absolutePath: string) => void>();
  private readonly longTexts = new Map<string, string>();

  private constructor(stack: TerraformStack, id: string) {
    super(stack, id);
    onSynthesize(this, (stackFolder) => {
      this.write(path.join(stackFolder, FILES_FOLDER));
      this.writeLongTexts(path.join(stackFolder, LONG_TEXTS_FILE));
    });
  }

  /**
   * Has `write` create or update the file or folder `name` at synth. What an earlier synth left under
   * other names is removed. Returns the path relative to the stack folder, where Terraform runs.
   */
  add(name: string, write: (absolutePath: string) => void): string {
    this.writers.set(name, write);
    return `${FILES_FOLDER}/${name}`;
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

  private write(folder: string): void {
    // Testing.fullSynth writes to a folder of its own, and constructors have filled the App's.
    const appsFolder = path.join(stackFolderOf(this), FILES_FOLDER);
    if (folder !== appsFolder && fs.existsSync(appsFolder))
      fs.cpSync(appsFolder, folder, { recursive: true });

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
