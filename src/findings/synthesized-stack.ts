import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, TerraformElement, TerraformOutput, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';

/** A configuration in Terraform's JSON syntax, with tokens resolved to `${...}` and overrides applied. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- its shape is the providers' to decide
export type StackConfig = Readonly<Record<string, any>>;

/** A stack that synth has written. All checks share one of these, so nothing is worked out twice. */
export class SynthesizedStack {
  /** The name of its folder, by which the cdktf CLI knows it. */
  readonly name: string;
  /** Its output folder, absolute. Checks may write here; what they wrote in earlier synths is still there. */
  readonly folder: string;
  private readonly file: string;
  private resolved?: StackConfig;
  private elements?: Map<string, TerraformElement>;

  constructor(
    app: App,
    readonly stack: TerraformStack,
  ) {
    const { name, workingDirectory, synthesizedStackPath } = app.manifest.forStack(stack);
    this.name = name;
    this.folder = path.resolve(app.outdir, workingDirectory);
    this.file = path.resolve(app.outdir, synthesizedStackPath);
  }

  /** The same under `synth --hcl`. Do not change it. */
  get config(): StackConfig {
    // Reading back what synth wrote is far cheaper than resolving the stack again.
    return (this.resolved ??= this.file.endsWith('.json')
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
        .map((element) => [`${addressType(element)}.${element.friendlyUniqueId}`, element]),
    );
    return this.elements.get(`${type}.${name}`) ?? this.stack;
  }

  /** Adds a local that is `true` to the file that synth wrote. `config` stays as the app made it. */
  mark(local: string): void {
    if (!this.file.endsWith('.json'))
      return fs.appendFileSync(this.file, `\n\nlocals {\n  ${local} = true\n}\n`);
    const { locals } = this.config;
    const marked = Array.isArray(locals) ? [...locals, { [local]: true }] : { ...locals, [local]: true };
    fs.writeFileSync(this.file, JSON.stringify({ ...this.config, locals: marked }, null, 2));
  }
}

function addressType(element: TerraformElement): string | undefined {
  if (TerraformOutput.isTerraformOutput(element)) return 'output';
  // cdktf builds `fqn` from this field, and has no other way to tell a variable from a local.
  return (element as unknown as { _elementType?: string })._elementType;
}
