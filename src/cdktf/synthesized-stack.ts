import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, StackAnnotation, TerraformElement, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import { addressTypeOf } from './private-fields';
import { stackFolderOf } from './stack-folder';

/** A configuration in Terraform's JSON syntax, with tokens resolved to `${...}` and overrides applied. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- its shape is the providers' to decide
export type StackConfig = Readonly<Record<string, any>>;

/** A stack that synth has written. All checks share one of these, so nothing is worked out twice. */
export class SynthesizedStack {
  /** The name of its folder, by which the cdktf CLI knows it. */
  readonly name: string;
  /** Its output folder, absolute. Checks may write here; what they wrote in earlier synths is still there. */
  readonly folder: string;
  private resolved?: StackConfig;
  private elements?: Map<string, TerraformElement>;

  /** `file` is the configuration that synth wrote. A unit test has none. */
  private constructor(
    readonly stack: TerraformStack,
    private readonly file?: string,
  ) {
    this.name = stack.node.id;
    this.folder = stackFolderOf(stack);
  }

  /** All stacks of an app, once `app.synth()` has written them. */
  static allOf(app: App): SynthesizedStack[] {
    return app.node
      .findAll()
      .filter(TerraformStack.isStack)
      .map((stack) => {
        const { synthesizedStackPath } = app.manifest.forStack(stack);
        return new SynthesizedStack(stack, path.resolve(app.outdir, synthesizedStackPath));
      });
  }

  /** A stack as `Testing.synth` sees it, with nothing written. */
  static inMemory(stack: TerraformStack): SynthesizedStack {
    return new SynthesizedStack(stack);
  }

  /** The same under `synth --hcl`. Do not change it. */
  get config(): StackConfig {
    // Reading back what synth wrote is far cheaper than resolving the stack again.
    return (this.resolved ??= this.file?.endsWith('.json')
      ? JSON.parse(fs.readFileSync(this.file, 'utf8'))
      : this.stack.toTerraform());
  }

  /** Whether it has a `cloud` block or the `remote` backend. */
  get runsRemotely(): boolean {
    const { cloud, backend } = this.config.terraform ?? {};
    return Boolean(cloud ?? backend?.remote);
  }

  /**
   * The construct behind a block of `config`, or the stack where an override made the block. `type` is what
   * stands before the name in its address: `var`, `local`, `output`, `module`, `TYPE` or `data.TYPE`.
   */
  constructOf(name: string, type: string): IConstruct {
    this.elements ??= new Map(
      this.stack.node
        .findAll()
        .filter(TerraformElement.isTerraformElement)
        .map((element) => [`${addressTypeOf(element)}.${element.friendlyUniqueId}`, element]),
    );
    return this.elements.get(`${type}.${name}`) ?? this.stack;
  }

  /** Has the cdktf CLI print a message. `Annotations.of()` would come too late, after they are collected. */
  annotate(annotation: StackAnnotation): void {
    App.of(this.stack).manifest.forStack(this.stack).annotations.push(annotation);
  }

  /** Adds a local that is `true` to the file that synth wrote. `config` stays as the app made it. */
  mark(local: string): void {
    if (!this.file) throw new Error(`The stack "${this.name}" has not been written.`);
    if (!this.file.endsWith('.json'))
      return fs.appendFileSync(this.file, `\n\nlocals {\n  ${local} = true\n}\n`);
    const { locals } = this.config;
    const marked = Array.isArray(locals) ? [...locals, { [local]: true }] : { ...locals, [local]: true };
    fs.writeFileSync(this.file, JSON.stringify({ ...this.config, locals: marked }, null, 2));
  }
}
