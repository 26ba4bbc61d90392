import dns from 'node:dns';
import { once } from 'node:events';
import * as net from 'node:net';
import { Worker } from 'node:worker_threads';
import { HttpClient } from '../../src/download/http';
import { DownloadRequest } from '../../src/download/request';
import { fetchDatastores } from '../../src/proxmox/inventory/fetch';

/** It accepts nothing until it is woken, and then answers everything in plain HTTP. */
const SLEEPING_SERVER = `
  const { parentPort, workerData } = require('node:worker_threads');
  const server = require('node:http').createServer((_, response) => response.end('image'));
  server.listen({ host: '127.0.0.1', port: 0, backlog: 1 }, () => {
    parentPort.postMessage(server.address().port);
    Atomics.wait(workerData, 0, 0);
  });
`;

/**
 * Runs `connect` against `localhost` with two addresses, and counts the connections to the second. The
 * first has a full queue, so it drops the first packet, and the handshake takes a second.
 */
async function fallbacksDuring(connect: (host: string) => Promise<unknown>): Promise<number> {
  const alarm = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(SLEEPING_SERVER, { eval: true, workerData: alarm });
  const [port] = await once(worker, 'message');
  const queued = [1, 2].map(() => net.connect(port, '127.0.0.1').on('error', () => {}));
  await Promise.all(queued.map((socket) => once(socket, 'connect')));
  let fallbacks = 0;
  const second = net.createServer((socket) => {
    fallbacks++;
    socket.destroy();
  });
  await once(second.listen(port, '127.0.0.2'), 'listening');

  net.setDefaultAutoSelectFamilyAttemptTimeout(250);
  const lookup = jest.spyOn(dns, 'lookup').mockImplementation(((_name, _options, found) => {
    setImmediate(() => {
      found(
        null,
        ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 })),
      );
      setTimeout(() => Atomics.notify(alarm, 0), 300);
    });
  }) as never);
  try {
    await connect(`localhost:${port}`);
    expect(lookup).toHaveBeenCalled();
    return fallbacks;
  } finally {
    lookup.mockRestore();
    second.close();
    for (const socket of queued) socket.destroy();
    await worker.terminate();
  }
}

test('a download waits for a handshake of more than 250 ms', async () => {
  const download = async (host: string) => {
    const url = `http://${host}/disk.img`;
    const client = new HttpClient({ url, headers: {}, stallTimeoutSeconds: 60 } as DownloadRequest);
    const response = await client.get(new URL(url)).finally(() => client.close());
    expect(response.status).toBe(200);
  };
  const environment = jest.replaceProperty(process, 'env', {});
  expect(await fallbacksDuring(download).finally(() => environment.restore())).toBe(0);
});

test('so does the request for datastores', async () => {
  const env = { PROXMOX_VE_API_TOKEN: 'user@pve!name=secret' };
  // The server's plain answer to TLS shows that it was reached.
  const ask = (host: string) =>
    expect(fetchDatastores({ env, endpoint: `https://${host}` })).rejects.toThrow(/SSL routines/);
  expect(await fallbacksDuring(ask)).toBe(0);
});
