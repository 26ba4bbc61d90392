import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, TerraformElement, TerraformStack } from 'cdktf';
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
   * The construct behind a block of `config`, or the stack where an override made the block. Give
   * `resourceType` for a resource or data source, and none for a variable, output or module.
   */
  constructOf(name: string, resourceType = ''): IConstruct {
    this.elements ??= new Map(
      this.stack.node
        .findAll()
        .filter(TerraformElement.isTerraformElement)
        .map((element) => {
          const { terraformResourceType = '' } = element as { terraformResourceType?: string };
          return [`${terraformResourceType}.${element.friendlyUniqueId}`, element];
        }),
    );
    return this.elements.get(`${resourceType}.${name}`) ?? this.stack;
  }
}
