import { Token } from 'cdktf';
import { IConstruct } from 'constructs';
import { checkAspectArguments } from '../../cdktf/scope';
import { CheckingAspect } from '../../findings';
import { addAspect, nearestAspect } from '../../findings/delivering-aspects';
import type { CheckRun } from '../../findings/synth-checks';
import { PlatformCoverage, PlatformsAspectOptions } from './types';

/**
 * Makes one committed `.terraform.lock.hcl` serve every stack, and checks it for every platform.
 *
 * Each stack's folder gets the entries that it needs. `groundwork lock` mends what the check finds.
 *
 * @example
 * new PlatformsAspect(app, { platforms: ['linux_amd64', 'darwin_arm64'], mirrors: ['plugins'] });
 */
export class PlatformsAspect extends CheckingAspect {
  private readonly options: PlatformsAspectOptions;
  private checked?: PlatformCoverage[];

  /** `scope` is the App, for all its stacks, or one stack. Where several cover a stack, the nearest counts. */
  constructor(scope: IConstruct, options: PlatformsAspectOptions) {
    checkAspectArguments(scope, options, 'PlatformsAspect');
    super(scope, validated(options));
    this.options = options;
    addAspect('PlatformsAspect', { scope, covers: (stack) => this._covers(stack) });
  }

  /** Each provider's outcome on each platform in the last `app.synth()`, even if that failed. */
  get coverage(): PlatformCoverage[] {
    if (!this.checked) throw new Error('Coverage is known only after app.synth().');
    return [...this.checked];
  }

  /** @internal */
  protected _check(run: CheckRun): void {
    // Loaded on first use, since it brings all the code for lock files and mirrors.
    const { checkPlatforms } = require('./check-platforms') as typeof import('./check-platforms');
    const stacks = run.stacks.filter(
      ({ stack }) => nearestAspect('PlatformsAspect', stack)?.scope === this._scope,
    );
    this.checked = checkPlatforms(this.options, { ...run, stacks });
  }
}

function validated(options: PlatformsAspectOptions): PlatformsAspectOptions {
  if (!Array.isArray(options?.platforms) || options.platforms.length === 0) {
    throw new Error('PlatformsAspect needs a list of `platforms`, such as ["linux_amd64", "darwin_arm64"].');
  }
  if (options.mirrors !== undefined && !Array.isArray(options.mirrors)) {
    throw new Error('PlatformsAspect takes a list as `mirrors`, such as ["plugins"].');
  }
  for (const [name, value] of Object.entries(options)) {
    if ([value, ...[value].flat()].some((each) => Token.isUnresolved(each))) {
      throw new Error(`PlatformsAspect reads \`${name}\` at synth, so it cannot be a token.`);
    }
  }
  if (options.networkMirror !== undefined && !options.networkMirror.startsWith('https://')) {
    throw new Error('`networkMirror` must be an https:// URL. A folder belongs in `mirrors`.');
  }
  return options;
}
