/**
 * The Terraform functions that validation blocks use. Where one could differ from Terraform's, it throws
 * `NotEvaluable` and does not guess.
 */
import { HclError, NotEvaluable } from '../../hcl/error';
import { attempt } from '../../hcl/evaluate';
import { boolValue, Value } from '../../hcl/value';
import { Functions, refuse, takes } from './arguments';
import { COLLECTION_FUNCTIONS } from './collections';
import { CONVERSION_FUNCTIONS } from './conversions';
import { NETWORK_FUNCTIONS } from './networks';
import { NUMBER_FUNCTIONS } from './numbers';
import { REGEX_FUNCTIONS } from './regex';
import { TEXT_FUNCTIONS } from './texts';

export const FUNCTIONS: Functions = {
  ...COLLECTION_FUNCTIONS,
  ...CONVERSION_FUNCTIONS,
  ...NETWORK_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...REGEX_FUNCTIONS,
  ...TEXT_FUNCTIONS,
};

export function callFunction(name: string, args: Array<() => Value>): Value {
  if (name === 'can' && args.length === 1) return boolValue(!(attempt(args[0]!) instanceof HclError));
  if (name === 'try') {
    for (const argument of args) {
      const outcome = attempt(argument);
      if (!(outcome instanceof HclError)) return outcome;
    }
    refuse('No argument of try() succeeds.');
  }
  const implementation = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
  if (!implementation || !takes(implementation, args.length)) throw new NotEvaluable(`it calls ${name}()`);
  return implementation(...args.map((argument) => argument()));
}
