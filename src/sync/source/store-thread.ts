import { MessagePort, workerData } from 'node:worker_threads';
import { AT_WORK, storeShares, StoreTask } from './store-files';

const { task, port } = workerData as { task: StoreTask; port: MessagePort };

Atomics.add(task.counters, AT_WORK, 1);
try {
  port.postMessage(storeShares(task));
} finally {
  Atomics.sub(task.counters, AT_WORK, 1);
  Atomics.notify(task.counters, AT_WORK);
}
