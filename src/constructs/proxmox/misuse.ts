import { IConstruct } from 'constructs';
import { UserError } from '../../common/errors';

/** An error for wrong input, which starts with the path of the construct that was given it. */
export function misuse(construct: IConstruct, message: string): UserError {
  return new UserError(`${construct.node.path}: ${message}`);
}
