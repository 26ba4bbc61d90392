import { UserError } from '../common/errors';

/** A fault in HCL or JSON text. It never quotes the text, which may hold secrets. */
export class HclError extends UserError {
  constructor(
    readonly problem: string,
    readonly remedy: string,
    readonly line = 1,
    readonly column?: number,
  ) {
    super(`${problem} ${remedy}`);
  }
}

/** Terraform could evaluate this, but we cannot. The message completes "cannot be evaluated, because". */
export class NotEvaluable extends Error {}
