import { App, TerraformElement, TerraformStack, TerraformVariable, Token } from 'cdktf';
import { IConstruct } from 'constructs';
import { checkAspectArguments } from '../../cdktf/scope';
import { stateOf } from '../../cdktf/state';
import { CheckingAspect } from '../../findings/checking-aspect';
import { addAspect } from '../../findings/delivering-aspects';
import { addSynthCheck, CheckRun } from '../../findings/synth-checks';
import { CheckingAspectOptions, Severity } from '../../findings/types';
import type { AppVariables, Coverage } from './app-variables';

/** Options for `TfvarsAspect`. */
export interface TfvarsAspectOptions extends CheckingAspectOptions {
  /**
   * More variables files, relative to the working directory or to `~`. As with `-var-file`, they override the
   * files that are found by name, and a later one overrides an earlier one.
   * @default - only terraform.tfvars, *.auto.tfvars and their JSON forms
   */
  readonly files?: string[];
  /**
   * Fails the synth where no file sets a required variable. Leave it off if values come from `TF_VAR_` or
   * `--var`, which synth cannot see.
   * @default false
   */
  readonly requireValues?: boolean;
  /**
   * Also copies the values of sensitive and ephemeral variables to the stack's folder, in plain text.
   * @default false
   */
  readonly deliverSensitive?: boolean;
}

/**
 * Checks the app's variables files at synth, and delivers each stack's values into its folder, so that they
 * hold wherever the stack runs.
 *
 * Its scope is the App or a stack. Where several cover a stack, the nearest one counts.
 *
 * @example
 * const tfvars = new TfvarsAspect(app, { files: ['production.tfvars'] });
 * const hosts = new TerraformVariable(stack, 'hosts', { type: 'list(string)' });
 * const valueAtSynth = tfvars.read(hosts);
 */
export class TfvarsAspect extends CheckingAspect {
  private readonly variables: AppVariables;

  constructor(scope: IConstruct, options: TfvarsAspectOptions = {}) {
    checkAspectArguments(scope, options, 'TfvarsAspect');
    if (options.files !== undefined && !Array.isArray(options.files)) {
      throw new Error('TfvarsAspect takes a list as `files`, such as ["production.tfvars"].');
    }
    if (options.files?.some((file) => typeof file !== 'string' || file === '')) {
      throw new Error(
        'TfvarsAspect has an entry in `files` that is no path. Is an environment variable unset?',
      );
    }
    if (options.files?.some((file) => Token.isUnresolved(file))) {
      throw new Error('TfvarsAspect reads `files` at synth, so they cannot be tokens.');
    }
    // This comes first, so that its check runs before that of any TfvarsAspect.
    const variables = variablesOf(App.of(scope));
    const missing = options.requireValues ? Severity.ERROR : Severity.WARNING;
    const required = options.requireValues === undefined ? undefined : { 'tfvars-missing': missing };
    super(scope, { severities: { ...required, ...options.severities } });
    this.variables = variables;
    addAspect<Coverage>('TfvarsAspect', {
      scope,
      covers: (stack) => this._covers(stack),
      files: [...(options.files ?? [])],
      deliverSensitive: options.deliverSensitive ?? false,
    });
  }

  /**
   * The value that the files give a variable, or else its default, converted to its type. Nothing if it has
   * neither. It throws if the value or a file is invalid.
   *
   * `TF_VAR_` and `--var` play no part, since synth cannot see them. A sensitive value is returned too.
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- jsii's type for any data
  read(variable: TerraformVariable): any {
    if (!TerraformElement.isTerraformElement(variable)) {
      throw new Error('TfvarsAspect.read takes the TerraformVariable itself, and not its name or its value.');
    }
    return this.variables.read(variable);
  }

  /** What `read` gives for each variable of the stack so far, by name, without the sensitive and the unset. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- jsii's type for any data
  readAll(stack: TerraformStack): Record<string, any> {
    return this.variables.readAll(stack);
  }

  /** @internal */
  protected _check(run: CheckRun): void {
    this.variables.check(this._scope, run);
  }
}

function variablesOf(app: App): AppVariables {
  return stateOf(app, 'variables', () => {
    // Loaded on first use, since it brings the HCL evaluator.
    const { AppVariables } = require('./app-variables') as typeof import('./app-variables');
    const variables = new AppVariables();
    addSynthCheck(app, (run) => variables.survey(run));
    return variables;
  });
}
