import { IAspect, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import { checkAspectArguments } from '../cdktf/scope';
import { Findings } from './findings';
import { addSynthCheck, CheckRun } from './synth-checks';
import { CheckingAspectOptions } from './types';

/**
 * The base of this library's aspects, and of yours. Creating one is enough: it checks its scope during
 * `app.synth()`. Given the App, it covers every stack, including those created later.
 *
 * To write your own, override `checkConstruct` and call `Findings.of(construct).report(...)` there.
 */
export abstract class CheckingAspect implements IAspect {
  /** @internal */
  protected readonly _scope: IConstruct;
  private readonly roots = new Set<IConstruct>();

  constructor(scope: IConstruct, options: CheckingAspectOptions = {}) {
    checkAspectArguments(scope, options, new.target.name);
    this._scope = scope;
    this.roots.add(scope);
    for (const [ruleId, severity] of Object.entries(options.severities ?? {})) {
      Findings.of(scope).overrideSeverity(ruleId, severity);
    }
    addSynthCheck(scope, (run) => {
      const covers = (construct: IConstruct) => this._covers(construct);
      const holdsRoot = (stack: TerraformStack) =>
        [...this.roots].some((root) => root.node.scopes.includes(stack));
      this._check({ ...run, stacks: run.stacks.filter(({ stack }) => covers(stack) || holdsRoot(stack)) });
    });
  }

  /** Called by cdktf if the aspect is also added with `Aspects.of(...)`. Nothing is checked twice. */
  visit(node: IConstruct): void {
    if (!this._covers(node)) this.roots.add(node);
  }

  /** Called once per synth for each construct in the aspect's scope, after every stack is written. */
  protected checkConstruct(construct: IConstruct): void {
    const place = construct.node.path || 'the App';
    throw new Error(`The aspect on ${place} would check nothing. Override its checkConstruct method.`);
  }

  /**
   * Whether `construct` lies in the aspect's scope, which may be a part of a stack.
   * @internal
   */
  protected _covers(construct: IConstruct): boolean {
    return construct.node.scopes.some((scope) => this.roots.has(scope));
  }

  /**
   * Called once per synth, after every stack is written. `run.stacks` are those that the scope touches.
   * @internal
   */
  protected _check(_run: CheckRun): void {
    const constructs = [...this.roots].flatMap((root) => root.node.findAll());
    for (const construct of new Set(constructs)) this.checkConstruct(construct);
  }
}
