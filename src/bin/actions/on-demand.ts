import * as fs from 'node:fs';
import { json } from 'node:stream/consumers';
import { Actions } from './action';

/** The action behind an `OnDemandFile`. `write` must put the whole file at `target`, or throw a UserError. */
export function producesFile<Input>(
  write: (input: Input, target: string) => Promise<unknown>,
): Actions[string] {
  return async ([target = '', marker, nonce]) => {
    const input = (await json(process.stdin)) as Input;
    if (marker && fs.existsSync(marker) && fs.readFileSync(marker, 'utf8') === nonce) return;
    await write(input, target);
  };
}
