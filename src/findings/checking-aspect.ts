import { IAspect, TerraformStack } from 'cdktf';
import { IConstruct } from 'constructs';
import { Findings } from './findings';
import { addSynthCheck, CheckRun } from './synth-checks';
import { CheckingAspectOptions } from './types';

// An aspect implements `_check`, and requires its rules there, so that importing stays cheap.
// A construct that is no aspect uses `reportAtSynth` from ./synth-checks.

/**
 * The base of this library's aspects. Creating one is enough: it checks its scope during `app.synth()`.
 *
 * Given the App, it covers every stack, including those created later.
 */
export abstract class CheckingAspect implements IAspect {
  /** @internal */
  protected readonly _scope: IConstruct;
  private readonly roots = new Set<IConstruct>();

  protected constructor(scope: IConstruct, options: CheckingAspectOptions = {}) {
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
  protected abstract _check(run: CheckRun): void;
}
