import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { AddressInfo } from 'node:net';

export type Handler = (request: http.IncomingMessage, response: http.ServerResponse) => void;

const servers: http.Server[] = [];

afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

export const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');
export const sha512 = (content: string | Buffer) => createHash('sha512').update(content).digest('hex');

/** Bytes without a period, so that a misplaced range changes the digest. */
export function noise(length: number, seed = 'seed'): Buffer {
  return createHash('shake128', { outputLength: length }).update(seed).digest();
}

/** A server on loopback for the length of one test. A route is a file's content or a handler. */
export async function serve(routes: Record<string, string | Buffer | Handler>, tls?: https.ServerOptions) {
  const requests: http.IncomingMessage[] = [];
  const listener: Handler = (request, response) => {
    requests.push(request);
    const route = routes[new URL(request.url, 'http://any').pathname] ?? status(404);
    (typeof route === 'function' ? route : file(route))(request, response);
  };
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  const origin = `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, routes, requests, server, ranges: () => requests.map(({ headers }) => headers.range) };
}

export interface FileOptions {
  ranges?: boolean;
  headers?: http.OutgoingHttpHeaders;
  /** Sends the body in place of `response.end`. */
  send?: (response: http.ServerResponse, body: Buffer) => void;
}

export function file(content: string | Buffer, options: FileOptions = {}): Handler {
  const bytes = Buffer.from(content);
  const { ranges = true, headers = { etag: `"${sha256(bytes)}"` } } = options;
  const send = options.send ?? ((response, body) => response.end(body));
  return (request, response) => {
    const range = ranges && /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? '');
    if (!range) return send(response.writeHead(200, { ...headers, 'content-length': bytes.length }), bytes);
    const [start, last] = [Number(range[1]), Math.min(Number(range[2] || Infinity), bytes.length - 1)];
    if (start > last) return status(416)(request, response);
    response.writeHead(206, {
      ...headers,
      'content-length': last + 1 - start,
      'content-range': `bytes ${start}-${last}/${bytes.length}`,
    });
    send(response, bytes.subarray(start, last + 1));
  };
}

export function status(code: number, headers: http.OutgoingHttpHeaders = {}): Handler {
  return (_, response) => response.writeHead(code, headers).end('<html>No image here</html>');
}

/** Uses each handler for one request, and the last for all that follow. */
export function inTurn(...handlers: Handler[]): Handler {
  return (request, response) => (handlers.length > 1 ? handlers.shift() : handlers[0])(request, response);
}

/** Closes the connection after `length` bytes of the body. */
export function cutAfter(length: number): FileOptions['send'] {
  return (response, body) =>
    body.length <= length
      ? response.end(body)
      : response.write(body.subarray(0, length), () => response.socket.end());
}
