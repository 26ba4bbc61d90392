import { MessagePort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { ANSWERED, AT_WORK, END, SENT, storeShares, StoreTask } from './store-shares';

const { task, port } = workerData as { task: StoreTask; port: MessagePort };
const shares: string[] = [];

function shareAt(number: number): string | undefined {
  while (shares.length <= number && shares.at(-1) !== END) {
    Atomics.wait(task.counters, SENT, shares.length);
    shares.push(receiveMessageOnPort(port)!.message);
  }
  return shares[number];
}

Atomics.add(task.counters, AT_WORK, 1);
try {
  for (const result of storeShares(task, shareAt)) {
    port.postMessage(result);
    Atomics.add(task.counters, ANSWERED, 1);
    Atomics.notify(task.counters, ANSWERED);
  }
} finally {
  Atomics.sub(task.counters, AT_WORK, 1);
  Atomics.notify(task.counters, AT_WORK);
}
