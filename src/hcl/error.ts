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
