import { App, TerraformElement, TerraformStack, TerraformVariable } from 'cdktf';
import { IConstruct } from 'constructs';
import { rememberSecret } from '../../cdktf/known-secrets';
import { resolveTokens } from '../../cdktf/hcl-output';
import { addressTypeOf, overridesOf, provisionalNameOf } from '../../cdktf/private-fields';
import { formatFinding } from '../../common/finding';
import { toPlain } from '../../hcl/value';
import { checkRemoteBackend, checkStackFolder, checkVariables } from '../../tfvars/check-stack';
import { declare, isSensitive, StackVariables, VariableBlock } from '../../tfvars/declaration';
import { deliver, deliverRefusal, toDeliver } from '../../tfvars/deliver';
import { GUARD_LOCAL, removeDelivered } from '../../tfvars/delivered-file';
import { Folder } from '../../tfvars/discovery';
import { writeRecord } from '../../tfvars/record';
import { resolve } from '../../tfvars/resolve';
import { checkUndeclared, DeclaredName } from '../../tfvars/undeclared';
import { checkUnloaded } from '../../tfvars/unloaded';
import { VariableFiles } from '../../tfvars/variable-file';
import { DeliveringAspect, aspectsOf, nearestAspect } from '../../findings/delivering-aspects';
import { CheckRun } from '../../findings/synth-checks';
import { SynthesizedStack } from '../../cdktf/synthesized-stack';

/** One aspect's scope and options. */
export interface Coverage extends DeliveringAspect {
  readonly files: string[];
  readonly deliverSensitive: boolean;
}

interface Covered {
  readonly coverage: Coverage;
  readonly synthesized: SynthesizedStack;
  readonly variables: StackVariables;
}

/** What an app's TfvarsAspects share. They read the same files, and one stack may declare what another lacks. */
export class AppVariables {
  private project = new Folder(process.cwd());
  private files = new VariableFiles();
  private stacks: readonly SynthesizedStack[] = [];
  private covered: Covered[] = [];

  read(variable: TerraformVariable): unknown {
    const secrets = secretsOf(variable);
    const value = this.valueOf(variable, secrets);
    if (secrets().has(variable.friendlyUniqueId)) rememberSecret(variable, value);
    return value;
  }

  readAll(stack: TerraformStack): Record<string, unknown> {
    const secrets = secretsOf(stack);
    const entries = variablesUnder(stack)
      .filter((variable) => !secrets().has(variable.friendlyUniqueId))
      .map((variable) => [variable.friendlyUniqueId, this.valueOf(variable, secrets)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  /** Takes stock of all stacks, once per synth. */
  survey({ stacks, outdir }: CheckRun): void {
    // A file's line serves every stack, so a name that is secret in one is secret in all.
    const secrets = new Set(
      stacks.flatMap(blocksOf).flatMap(([name, block]) => (isSensitive(block) ? name : [])),
    );
    const namesInApp = [...new Set(stacks.flatMap(blocksOf).map(([name]) => name))];
    this.stacks = stacks;
    // The app may have written files since it read a value.
    this.project = new Folder(process.cwd());
    this.files = new VariableFiles();
    this.covered = stacks.flatMap((synthesized) => {
      const { name, folder, stack } = synthesized;
      const coverage = coverageOf(stack);
      if (!coverage) return [];
      const { files, deliverSensitive } = coverage;
      const declarations = blocksOf(synthesized).map(([key, block]) => ({
        ...declare(key, block, secrets.has(key)),
        writtenDefault: (synthesized.constructOf(key, 'var') as Partial<TerraformVariable>).default,
      }));
      const projectFolder = process.cwd();
      const variables = { name, folder, projectFolder, files, deliverSensitive, declarations, namesInApp };
      return { coverage, synthesized, variables };
    });
    writeRecord(
      outdir,
      this.covered.map(({ variables }) => variables),
    );
  }

  /** Delivers to the stacks of the aspect on `scope`, and reports on them and on their files. */
  check(scope: IConstruct, { report }: CheckRun): void {
    const own = this.covered.filter(({ coverage }) => coverage.scope === scope);
    if (own.length === 0) return;
    const { project, files } = this;
    const loaded = project.terraformOrder(own[0]!.coverage.files);
    const faults = files.faults(loaded);
    report(scope, faults);
    const named = aspectsOf<Coverage>('TfvarsAspect', scope).flatMap((each) => each.files);
    const unloaded = project.unloaded(named);
    report(scope, project.nearMisses(named));
    report(scope, checkUnloaded(unloaded, new Set(own[0]!.variables.namesInApp), files));
    for (const file of loaded) report(scope, this.checkKeys(file));

    for (const { synthesized, variables } of own) {
      const values = toDeliver(variables, files.assignments(loaded));
      if (faults.length > 0) deliverRefusal(variables.folder);
      else if (values.length > 0) deliver(variables.folder, values);
      if (faults.length + values.length > 0) synthesized.mark(GUARD_LOCAL);
      else removeDelivered(variables.folder);

      for (const found of checkVariables(variables, project, files, unloaded)) {
        report(found.subject ? synthesized.constructOf(found.subject, 'var') : synthesized.stack, [found]);
      }
      report(synthesized.stack, checkStackFolder(variables));
      if (synthesized.config.terraform?.backend?.remote)
        report(synthesized.stack, checkRemoteBackend(project));
    }
  }

  private checkKeys(file: string) {
    const users = this.project.cdktfOrder().includes(file)
      ? this.stacks
      : this.covered
          .filter(({ coverage }) => this.project.terraformOrder(coverage.files).includes(file))
          .map(({ synthesized }) => synthesized);
    const names = new Set(users.flatMap(blocksOf).map(([name]) => name));
    return checkUndeclared(this.files.read(file).assignments, names, () => users.flatMap(declaredNames));
  }

  private valueOf(variable: TerraformVariable, secrets: () => Set<string>): unknown {
    const coverage = coverageOf(variable.cdktfStack);
    if (!coverage) throw new Error(`No TfvarsAspect covers ${variable.node.path}.`);
    const name = variable.friendlyUniqueId;
    const block = blockOf(variable);
    const loaded = this.project.terraformOrder(coverage.files);
    const assignment = this.files.strongest(loaded, name);
    const { value, fault } = resolve(declare(name, block), assignment);
    // Only a message depends on whether another stack calls the name secret, and finding out walks the app.
    const problem =
      this.files.faults(loaded)[0] ??
      (fault && resolve(declare(name, block, secrets().has(name)), assignment).fault);
    if (problem) throw new Error(formatFinding(problem, variable.node.path));
    return value && toPlain(value);
  }
}

function coverageOf(stack: TerraformStack): Coverage | undefined {
  return nearestAspect('TfvarsAspect', stack);
}

function blockOf(variable: TerraformVariable): VariableBlock {
  return resolveTokens(variable, variable.toTerraform()).variable[variable.friendlyUniqueId];
}

/** The names that any stack so far calls sensitive, worked out on first use. */
function secretsOf({ node }: IConstruct): () => Set<string> {
  let names: Set<string> | undefined;
  return () => (names ??= new Set(variablesUnder(node.root).flatMap(nameIfSecret)));
}

function nameIfSecret(variable: TerraformVariable): string | [] {
  const block = { sensitive: variable.sensitive, ...overridesOf(variable) };
  return isSensitive(block) ? provisionalNameOf(variable) : [];
}

function blocksOf({ config, stack }: SynthesizedStack): Array<[string, VariableBlock]> {
  const blocks = Object.entries<VariableBlock>(config.variable ?? {});
  if (!App.of(stack).hclOutput) return blocks;
  // cdktf's HCL writer leaves out whatever is false, zero or empty, even a default.
  return blocks.map(([name, block]) => [
    name,
    Object.fromEntries(Object.entries(block).filter(([, value]) => value)),
  ]);
}

function variablesUnder(scope: IConstruct): TerraformVariable[] {
  return scope.node
    .findAll()
    .filter(TerraformElement.isTerraformElement)
    .filter((element): element is TerraformVariable => addressTypeOf(element) === 'var');
}

function declaredNames(synthesized: SynthesizedStack): DeclaredName[] {
  return blocksOf(synthesized).map(([name]) => {
    const construct = synthesized.constructOf(name, 'var');
    const { id, path } = construct === synthesized.stack ? { id: name, path: name } : construct.node;
    return { name, constructId: id, constructPath: path };
  });
}
