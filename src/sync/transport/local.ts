import { spawn } from 'node:child_process';
import { UserError } from '../../common/errors';
import { openingOnInput } from './opening';
import { Session } from './session';
import { shellFailure, Transport } from './transport';

export function localTransport(sudo: boolean): Transport {
  if (process.platform === 'win32') throw new UserError('Target.local() needs a POSIX system, such as WSL.');
  const name = 'this machine';
  return {
    name,
    isRemote: false,
    streams: 2,
    async start(questions = {}) {
      const opening = openingOnInput(questions, sudo);
      const [program, ...args] = opening.command;
      return new Session(spawn(program!, args), opening);
    },
    recover: (failure) => Promise.reject(shellFailure(name, failure)),
    close() {},
  };
}
