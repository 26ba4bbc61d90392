import { spawn } from 'node:child_process';
import { UserError } from '../../common/errors';
import { composeOpening, shellCommand } from './opening';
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
      const [program, ...args] = shellCommand(sudo);
      return new Session(spawn(program!, args), composeOpening(questions, false));
    },
    recover: (failure) => Promise.reject(shellFailure(name, failure)),
    close() {},
  };
}
