import * as fs from 'node:fs';
import { unescape } from 'node:querystring';
import { finished } from 'node:stream';
import { rootCertificates } from 'node:tls';
import { Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { errorCode, errorMessage } from '../common/errors';
import { allowSlowHandshakes } from '../common/slow-networks';
import type { DownloadRequest } from './request';
import { GoneError, RefusedError, TransferError, TransientError } from './retry';
import { parseHttpUrl } from './url';

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const GONE_STATUSES = [404, 410];
const TRANSIENT_STATUSES = [408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524];

export interface Response {
  readonly status: number;
  /** Where the redirects ended. */
  readonly url: URL;
  header(name: string): string | undefined;
  chunks(): AsyncIterable<Buffer>;
  /** Passes on the body until it ends or `consume` returns false. It spares the copy that `chunks` makes. */
  read(consume: (chunk: Buffer) => boolean): Promise<void>;
  discard(): void;
}

export interface GetOptions {
  readonly range?: string;
  /** Skips the redirects that an earlier request has followed. */
  readonly from?: URL;
  /** A checksum guards the content, so a redirect may leave HTTPS. */
  readonly verified?: boolean;
  readonly signal?: AbortSignal;
  readonly method?: 'GET' | 'HEAD';
}

/** The connections of one download. Its errors never hold a header's value or a URL's secrets. */
export class HttpClient {
  private readonly agent: Dispatcher;

  constructor(private readonly request: DownloadRequest) {
    allowSlowHandshakes();
    const timeout = request.stallTimeoutSeconds * 1000;
    const tls = {
      timeout,
      ca: request.caCertificate ? [...usualAuthorities(), request.caCertificate] : undefined,
    };
    // The agent passes no time-outs of its own to the connections that it opens to a proxy.
    const pool = (origin: string | URL, options: object) =>
      new Pool(origin, { ...options, headersTimeout: timeout, bodyTimeout: timeout });
    this.agent = new EnvHttpProxyAgent({
      httpProxy: proxyFrom('HTTP_PROXY'),
      httpsProxy: proxyFrom('HTTPS_PROXY'),
      // Most proxies refuse to tunnel plain HTTP.
      proxyTunnel: false,
      connect: tls,
      requestTls: tls,
      proxyTls: tls,
      factory: pool,
      clientFactory: pool,
    });
  }

  /** Follows redirects, and returns a response with status 200, 206 or 416. */
  async get(url: URL, options: GetOptions = {}): Promise<Response> {
    const { range, from = url, verified = false } = options;
    let target = from;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const headers = { ...this.headersFor(target, url), ...(range && { range }) };
      const response = await this.send(target, headers, options);
      if (response.status === 200 || (range && [206, 416].includes(response.status))) return response;
      response.discard();
      const location = response.header('location');
      if (!REDIRECTS.includes(response.status) || !location) throw statusError(response, url);
      const next = URL.canParse(location, target.href) ? new URL(location, target) : undefined;
      if (!next || !/^https?:$/.test(next.protocol))
        throw new TransferError('it redirects to an invalid URL.');
      if (target.protocol === 'https:' && next.protocol === 'http:' && !verified) {
        throw new TransferError(`it redirects from HTTPS to ${next.origin}, and no checksum guards it.`);
      }
      target = next;
    }
    throw new TransferError(`it redirects more than ${MOST_REDIRECTS} times.`);
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }

  /** The user's headers belong to the origin of the image's URL, and a password to that of its own URL. */
  private headersFor(target: URL, requested: URL): Record<string, string> {
    const headers: Record<string, string> = { 'user-agent': 'cdktf-groundwork', accept: '*/*' };
    const login = [target, requested].find(
      (url) => url.origin === target.origin && (url.username || url.password),
    );
    if (login) {
      headers.authorization = `Basic ${Buffer.from(unescape(`${login.username}:${login.password}`)).toString('base64')}`;
    }
    if (target.origin === new URL(this.request.url).origin) {
      for (const [name, value] of Object.entries(this.request.headers))
        headers[name.toLowerCase()] = value.trim();
    }
    return { ...headers, 'accept-encoding': 'identity' };
  }

  private async send(
    url: URL,
    headers: Record<string, string>,
    { method = 'GET', signal }: GetOptions,
  ): Promise<Response> {
    const explained = (error: unknown) => networkError(error, this.request.stallTimeoutSeconds);
    const { body, ...response } = await this.agent
      .request({ origin: url.origin, path: url.pathname + url.search, method, headers, signal })
      .catch((error) => Promise.reject(explained(error)));
    // Reading reports the errors that matter. Discarding raises one that does not.
    body.on('error', () => {});
    return {
      url,
      status: response.statusCode,
      header: (name) => [response.headers[name]].flat()[0],
      discard: () => void body.destroy(),
      async *chunks() {
        try {
          yield* body;
        } catch (error) {
          throw explained(error);
        }
      },
      read: (consume) =>
        new Promise<void>((resolve, reject) => {
          finished(body, (error) => (error ? reject(explained(error)) : resolve()));
          body.on('data', (chunk: Buffer) => {
            try {
              if (body.destroyed || consume(chunk)) return;
              resolve();
            } catch (error) {
              reject(error);
            }
            body.destroy();
          });
        }),
    };
  }
}

function usualAuthorities(): string[] {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  return [...rootCertificates, ...(extra && fs.existsSync(extra) ? [fs.readFileSync(extra, 'utf8')] : [])];
}

function proxyFrom(variable: string): string {
  const value = process.env[variable.toLowerCase()] || process.env[variable];
  if (!value) return '';
  const url = parseHttpUrl(value.includes('://') ? value : `http://${value}`, variable);
  // undici throws on a password with a bare percent sign.
  url.password = encodeURIComponent(unescape(url.password));
  return url.href;
}

function statusError(response: Response, requested: URL): TransferError {
  const server = response.url.origin === requested.origin ? 'the server' : response.url.origin;
  const message = `${server} answered with status ${response.status}`;
  if (GONE_STATUSES.includes(response.status)) return new GoneError(`${message}.`);
  if (!TRANSIENT_STATUSES.includes(response.status)) return new RefusedError(`${message}.`);
  const retryAfter = response.header('retry-after') ?? '';
  const waitMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return waitMs > 0
    ? new TransientError(`${message} and asks us to wait ${Math.ceil(waitMs / 1000)} s.`, waitMs)
    : new TransientError(`${message}.`);
}

function networkError(error: unknown, stallSeconds: number): TransferError {
  const code = String(errorCode(error));
  if (/^UND_ERR_.*TIMEOUT$/.test(code)) return new TransientError(`nothing arrived for ${stallSeconds} s.`);
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return new TransferError(
      `its certificate is not trusted (${errorMessage(error)}). For a private authority, set caCertificate.`,
    );
  }
  if (/^UND_ERR_(SOCKET|RES_CONTENT_LENGTH_MISMATCH)$/.test(code)) {
    return new TransientError('the connection closed before the end of the file.');
  }
  // Node reports the failures of several addresses as one error without a message.
  const causes: unknown[] = (error as AggregateError).errors ?? [error];
  return new TransientError(`${causes.map(errorMessage).join(', ') || code}.`);
}
