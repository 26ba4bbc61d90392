import { spawn } from 'node:child_process';
import { UserError } from '../../common/errors';
import { BOOTSTRAP, Session } from './session';
import { shellFailure, SUDO, Transport } from './transport';

export function localTransport(sudo: boolean): Transport {
  if (process.platform === 'win32') throw new UserError('Target.local() needs a POSIX system, such as WSL.');
  const name = 'this machine';
  const [program, ...args] = [...(sudo ? SUDO : []), 'sh', '-c', BOOTSTRAP];
  return {
    name,
    isRemote: false,
    streams: 2,
    start: async () => new Session(spawn(program!, args)),
    recover: (failure) => Promise.reject(shellFailure(name, failure)),
    close() {},
  };
}
