import { CheckingAspectOptions } from '../../findings';

/** The program that runs the stacks. */
export enum TerraformEngine {
  /** A provider source without a host means `registry.terraform.io`. */
  TERRAFORM = 'terraform',
  /** A provider source without a host means `registry.opentofu.org`. */
  OPENTOFU = 'tofu',
}

/** Options of `PlatformsAspect`. Paths are relative to the working directory, and may start with `~`. */
export interface PlatformsAspectOptions extends CheckingAspectOptions {
  /**
   * Where `init` has to work, such as `linux_amd64` and `darwin_arm64`.
   *
   * A stack with a `cloud` block or the `remote` backend gets `linux_amd64` as well.
   */
  readonly platforms: string[];
  /**
   * Filesystem mirrors, packed or unpacked. A provider that is in one is taken from there alone.
   * @default - `terraform.d/plugins`, if that folder exists
   */
  readonly mirrors?: string[];
  /**
   * Copies the mirrors' locked packages into each stack's `terraform.d/plugins`, where `init` finds them
   * without CLI configuration, in a remote run too.
   * @default false
   */
  readonly bundleProviders?: boolean;
  /**
   * The HTTPS URL of a network mirror, which `groundwork lock` asks in place of the providers' registries.
   * @default - each provider's own registry
   */
  readonly networkMirror?: string;
  /**
   * The program that runs the stacks.
   * @default - OpenTofu if `TERRAFORM_BINARY_NAME` names it, and otherwise Terraform
   */
  readonly engine?: TerraformEngine;
  /**
   * The folder of the committed `.terraform.lock.hcl` and `groundwork.lock.json`.
   * @default - the working directory, which holds `cdktf.json`
   */
  readonly lockDirectory?: string;
  /**
   * The folder that a remote run uploads, whose `.terraformignore` counts. It lies above the stack's folder
   * if the workspace has a working directory.
   * @default - the stack's folder
   */
  readonly uploadRoot?: string;
}

/** Whether `init` accepts a provider on a platform. */
export enum CoverageOutcome {
  /** The lock file has the hash of that platform's package. */
  PROVEN = 'proven',
  /** It does not, or there is no such package. A finding says why. */
  BROKEN = 'broken',
  /** It cannot be told offline until `groundwork lock` has recorded it. */
  UNKNOWN = 'unknown',
}

/** The outcome for one provider of one stack on one platform. */
export interface PlatformCoverage {
  /** The stack's name. */
  readonly stackName: string;
  /** The provider's address, as `host/namespace/type`. */
  readonly provider: string;
  /**
   * The locked version.
   * @default - the provider is not locked
   */
  readonly version?: string;
  /** The platform, such as `linux_amd64`. */
  readonly platform: string;
  /** What the check came to. */
  readonly outcome: CoverageOutcome;
}
