import { App, TerraformStack, TerraformVariable } from 'cdktf';
import { IConstruct } from 'constructs';
import { formatFinding } from '../../common/finding';
import { toPlain } from '../../hcl/value';
import { checkRemoteBackend, checkStackFolder, checkVariables } from '../../tfvars/check-stack';
import { Declaration, declare, isSensitive, StackVariables, VariableBlock } from '../../tfvars/declaration';
import { deliver, deliverRefusal, removeDelivered, toDeliver } from '../../tfvars/deliver';
import { Folder } from '../../tfvars/discovery';
import { writeRecord } from '../../tfvars/record';
import { resolve } from '../../tfvars/resolve';
import { checkUndeclared, DeclaredName } from '../../tfvars/undeclared';
import { VariableFiles } from '../../tfvars/variable-file';
import { resolveTokens } from '../../wiring/hcl-output';
import { CheckRun } from '../findings/synth-checks';
import { SynthesizedStack } from '../findings/synthesized-stack';

/** One aspect's scope and options. */
interface Coverage {
  readonly scope: IConstruct;
  readonly covers: (stack: TerraformStack) => boolean;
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
  private readonly coverages: Coverage[] = [];
  private project = new Folder(process.cwd());
  private files = new VariableFiles();
  private stacks: readonly SynthesizedStack[] = [];
  private covered: Covered[] = [];

  add(coverage: Coverage): void {
    const { scope } = coverage;
    const place = scope.node.path || 'the App';
    if (!TerraformStack.isStack(scope) && scope.node.scopes.some(TerraformStack.isStack)) {
      throw new Error(
        `Variables belong to a whole stack, so give TfvarsAspect the App or a stack, not ${place}.`,
      );
    }
    if (this.coverages.some((other) => other.scope === scope)) {
      throw new Error(`There is already a TfvarsAspect on ${place}. Give that one all the files.`);
    }
    this.coverages.push(coverage);
  }

  read(variable: TerraformVariable): unknown {
    return this.valueOf(variable, declarationOf(variable));
  }

  readAll(stack: TerraformStack): Record<string, unknown> {
    const entries = [...variablesByName(stack).values()]
      .map((variable) => ({ variable, declaration: declarationOf(variable) }))
      .filter(({ declaration }) => !declaration.sensitive)
      .map(({ variable, declaration }) => [declaration.name, this.valueOf(variable, declaration)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  /** Takes stock of all stacks, once per synth. */
  survey({ stacks, outdir }: CheckRun): void {
    // A file's line serves every stack, so a name that is secret in one is secret in all.
    const secrets = new Set(
      stacks.flatMap(blocksOf).flatMap(([name, block]) => (isSensitive(block) ? name : [])),
    );
    this.stacks = stacks;
    // The app may have written files since it read a value.
    [this.project, this.files] = [new Folder(process.cwd()), new VariableFiles()];
    this.covered = stacks.flatMap((synthesized) => {
      const { name, folder, stack } = synthesized;
      const coverage = this.coverageOf(stack);
      if (!coverage) {
        removeDelivered(folder);
        return [];
      }
      const { files, deliverSensitive } = coverage;
      const declarations = blocksOf(synthesized).map(([key, block]) => declare(key, block, secrets.has(key)));
      return { coverage, synthesized, variables: { name, folder, files, deliverSensitive, declarations } };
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
    report(scope, project.nearMisses(this.coverages.flatMap((coverage) => coverage.files)));
    for (const file of loaded) report(scope, this.checkKeys(file));

    for (const { synthesized, variables } of own) {
      if (faults.length > 0) deliverRefusal(variables.folder);
      else deliver(variables.folder, toDeliver(variables, files.assignments(loaded)));
      const findings = checkVariables(variables, project, files);
      const constructs = findings.length > 0 ? variablesByName(synthesized.stack) : undefined;
      for (const found of findings) report(constructs?.get(found.subject!) ?? synthesized.stack, [found]);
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

  private coverageOf(stack: TerraformStack): Coverage | undefined {
    const nearness = ({ scope }: Coverage) => stack.node.scopes.indexOf(scope);
    return this.coverages.filter(({ covers }) => covers(stack)).sort((a, b) => nearness(b) - nearness(a))[0];
  }

  private valueOf(variable: TerraformVariable, declaration: Declaration): unknown {
    const coverage = this.coverageOf(variable.cdktfStack);
    if (!coverage) throw new Error(`No TfvarsAspect covers ${variable.node.path}.`);
    const loaded = this.project.terraformOrder(coverage.files);
    const assignment = this.files.strongest(loaded, declaration.name);
    const { value, fault } = resolve(declaration, assignment);
    const problem = this.files.faults(loaded)[0] ?? fault;
    if (problem) throw new Error(formatFinding(problem, variable.node.path));
    return value && toPlain(value);
  }
}

function declarationOf(variable: TerraformVariable): Declaration {
  const name = variable.friendlyUniqueId;
  return declare(name, resolveTokens(variable, variable.toTerraform()).variable[name]);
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

/** An output or a local may have a variable's name, and an override may declare one without a construct. */
function variablesByName(stack: TerraformStack): Map<string, TerraformVariable> {
  const variables = stack.node.findAll().filter((construct) => construct instanceof TerraformVariable);
  return new Map(variables.map((variable) => [variable.friendlyUniqueId, variable]));
}

function declaredNames(synthesized: SynthesizedStack): DeclaredName[] {
  const constructs = variablesByName(synthesized.stack);
  return blocksOf(synthesized).map(([name]) => {
    const node = constructs.get(name)?.node;
    return { name, constructId: node?.id ?? name, constructPath: node?.path ?? name };
  });
}
