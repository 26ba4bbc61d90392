import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as https from 'node:https';
import { AddressInfo } from 'node:net';
import * as path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { temporaryFolder } from '../../support/files';
import { toolPath } from '../../support/tools';
import { Cluster } from './cluster';

export const TOKEN = 'terraform@pve!ci=11111111-2222-3333-4444-555555555555';
export const LOGIN = { username: 'root@pam', password: 'p&ss word=+', ticket: 'PVE:root@pam:6B0A::c2ln+/==' };

const ENDINGS = { iso: /\.(iso|img)$/i, vztmpl: /\.tar\.(gz|xz|zst)$/, import: /\.(qcow2|raw|vmdk|ova)$/ };
const TASK = 'UPID:pve:00000001:00000001:6B000000:task::root@pam:';

const servers: https.Server[] = [];

afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

type Route = (groups: Record<string, string>, form: FormData, query: URLSearchParams) => unknown;

/** As much of the Proxmox API as the provider and `groundwork datastores` use, over TLS on loopback. */
export async function startApi(cluster: Cluster) {
  const folder = temporaryFolder();
  const [keyFile, certificateFile] = ['key.pem', 'certificate.pem'].map((name) => path.join(folder, name));
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=pve'.split(' ');
  const output = ['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', keyFile, '-out', certificateFile];
  execFileSync('openssl', [...request, ...output], { stdio: 'pipe' });

  const routes = Object.entries({ ...storageRoutes(cluster), ...vmRoutes(cluster) });
  const requests: string[] = [];
  const tls = { key: fs.readFileSync(keyFile), cert: fs.readFileSync(certificateFile) };
  const server = https.createServer(tls, async (incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.url, 'https://any');
    const line = `${incoming.method} ${decodeURIComponent(pathname).replace(/^\/api2\/json/, '')}`;
    requests.push(line);
    const body = await buffer(incoming);
    const headers = { 'content-type': incoming.headers['content-type'] ?? '' };
    const form = body.length ? await new Response(body, { headers }).formData() : new FormData();
    const logsIn = line === 'POST /access/ticket';
    const isAllowed = logsIn
      ? form.get('username') === LOGIN.username && form.get('password') === LOGIN.password
      : incoming.headers.authorization === `PVEAPIToken=${TOKEN}` ||
        incoming.headers.cookie === `PVEAuthCookie=${LOGIN.ticket}`;
    if (!isAllowed) return response.writeHead(401).end();
    try {
      const [pattern, route] = routes.find(([each]) => RegExp(`^${each}$`).test(line)) ?? [];
      if (!route) throw new Error(`Method '${line}' not implemented`);
      const data = await route(RegExp(`^${pattern}$`).exec(line).groups, form, searchParams);
      return response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ data: data ?? null }));
    } catch (error) {
      return response.writeHead(500, error.message.split('\n')[0]).end('{"data":null}');
    }
  });
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  return {
    endpoint: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    certificateFile,
    requests,
  };
}

function storageRoutes(cluster: Cluster): Record<string, Route> {
  const datastore = (id: string) => cluster.storage.find(({ storage }) => storage === id);
  const store = (id: string, content: string, name: string, bytes: Buffer) => {
    if (!datastore(id).content.includes(content))
      throw new Error(`storage '${id}' is not configured for '${content}'`);
    if (!ENDINGS[content].test(name)) throw new Error('wrong file extension');
    cluster.write(`${id}:${content}/${name}`, bytes);
    return TASK;
  };
  return {
    'POST /access/ticket': () => ({
      ticket: LOGIN.ticket,
      CSRFPreventionToken: 'csrf',
      username: LOGIN.username,
    }),
    'GET /version': () => ({ version: '9.0.10', release: '9.0', repoid: '0' }),
    'GET /nodes/pve/tasks/.*/status': () => ({ status: 'stopped', exitstatus: 'OK' }),
    'GET /nodes/pve/tasks/.*/log': () => [],
    'GET /storage': () => cluster.storage,
    'GET /storage/(?<id>.+)': ({ id }) => {
      const snippets = cluster.pathOf(`${id}:snippets`);
      if (!fs.existsSync(snippets)) fs.mkdirSync(snippets, { recursive: true });
      return { ...datastore(id), path: cluster.pathOf(id) };
    },
    'GET /nodes/pve/storage/?': () =>
      cluster.storage.map((each) => ({ shared: 0, ...each, active: 1, enabled: each.disable ? 0 : 1 })),
    'GET /nodes/pve/storage/(?<id>[^/]+)/content': ({ id }, _, query) =>
      datastore(id)
        .content.split(',')
        .filter((content) => [null, content].includes(query.get('content')))
        .flatMap((content) =>
          cluster.list(`${id}:${content}`).map((name) => {
            const volid = `${id}:${content}/${name}`;
            return { volid, content, format: 'raw', size: cluster.read(volid).length };
          }),
        ),
    'DELETE /nodes/pve/storage/(?<id>[^/]+)/content/(?:[^/]+:)?(?<name>.+)': ({ id, name }) => {
      const remove = () => fs.rmSync(cluster.pathOf(`${id}:${name}`), { force: true });
      if (cluster.has('slow-deletions')) setTimeout(remove, 4000);
      else remove();
      cluster.record(`delete ${id}:${name}`);
    },
    'POST /nodes/pve/storage/(?<id>.+)/upload': async ({ id }, form) => {
      const file = form.get('filename') as File;
      return store(id, form.get('content') as string, file.name, Buffer.from(await file.arrayBuffer()));
    },
    'GET /nodes/pve/query-url-metadata': async (_, __, query) => {
      const { ok, status, headers } = await fetch(query.get('url'), { method: 'HEAD' });
      if (!ok) throw new Error(`invalid server response: '${status}'`);
      return { filename: path.basename(query.get('url')), size: Number(headers.get('content-length')) };
    },
    'POST /nodes/pve/storage/(?<id>.+)/download-url': async ({ id }, form) => {
      const { url, content, filename, compression, checksum, ...rest } = Object.fromEntries(form as any);
      const bytes = Buffer.from(await (await fetch(url)).arrayBuffer());
      if (checksum && createHash(rest['checksum-algorithm']).update(bytes).digest('hex') !== checksum) {
        throw new Error('checksum mismatch');
      }
      if (!compression) return store(id, content, filename, bytes);
      if (content !== 'iso') throw new Error(`decompression not supported for ${content}`);
      const program = { gz: 'gzip', zst: 'zstd', bz2: 'bzip2' }[compression];
      return store(
        id,
        content,
        filename,
        execFileSync(program, ['-dc'], { input: bytes, env: { PATH: toolPath } }),
      );
    },
  };
}

function vmRoutes(cluster: Cluster): Record<string, Route> {
  let config: Record<string, unknown> | undefined;
  const existing = () => {
    if (config) return config;
    throw new Error('Configuration file does not exist');
  };
  return {
    'GET /cluster/resources': () =>
      config ? [{ type: 'qemu', vmid: 100, node: 'pve', id: 'qemu/100' }] : [],
    'GET /pools': () => [],
    'POST /nodes/pve/qemu': (_, form) => {
      config = Object.fromEntries(
        [...(form as any)].map(([key, value]) => [key, /^\d+$/.test(value) ? +value : value]),
      );
      for (const volume of String(config.cicustom).match(/[\w-]+:snippets\/[^,]+/g) ?? [])
        cluster.read(volume);
      for (const [key, value] of Object.entries(config)) {
        if (/^(ide|sata|scsi|virtio)\d+$/.test(key)) config[key] = allocated(String(value), cluster);
      }
      cluster.record('create vm 100');
      return TASK;
    },
    'GET /nodes/pve/qemu/100/config': existing,
    'PUT /nodes/pve/qemu/100/resize': () => TASK,
    'GET /nodes/pve/storage/[^/]+/content/.+': () => ({ format: 'raw', size: 8 * 2 ** 30 }),
    'GET /nodes/pve/qemu/100/status/current': () => existing() && { status: 'stopped', vmid: 100 },
    'DELETE /nodes/pve/qemu/100/?': () => {
      config = undefined;
      cluster.record('delete vm 100');
      return TASK;
    },
  };
}

/** A drive as Proxmox reports it once its volume exists. A file that it names must be there. */
function allocated(drive: string, cluster: Cluster): string {
  for (const volume of drive.match(/[\w-]+:(iso|import)\/[^,]+/g) ?? []) cluster.read(volume);
  return drive
    .replace(/^file=|,$|,(?=,)/g, '')
    .replace(/,import-from=[^,]+/, '')
    .replace(/:cloudinit\b/, ':vm-100-cloudinit')
    .replace(/^([\w-]+):\d+\b/, '$1:vm-100-disk-0,size=8G');
}
