// DownloadedImage against curl, tar and aria2c, from a server on loopback.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { imageKey } from '../../lib/locks/images.js';
import { root } from '../../scripts/tools.mjs';

export const tools = ['terraform', 'tofu', 'local', 'curl', 'aria2c', 'xz'];

const MIB = 1024 * 1024;
const THROTTLED_BYTES_PER_MS = 20_000;
/** Files repeat this block. Its odd length makes a misplaced range change the digest. */
const block = randomBytes(32 * MIB + 1);

function* bytesOf(start, end, step) {
  while (start < end) {
    const offset = start % block.length;
    const chunk = block.subarray(offset, offset + Math.min(step, end - start));
    start += chunk.length;
    yield chunk;
  }
}

/** Holds a connection to the rate across its requests. A late timer is made up for, a pause is not. */
async function* throttled(chunks, socket) {
  socket.dueAt = Math.max(socket.dueAt ?? 0, performance.now());
  for (const chunk of chunks) {
    socket.dueAt += chunk.length / THROTTLED_BYTES_PER_MS;
    if (socket.dueAt > performance.now()) await sleep(socket.dueAt - performance.now());
    yield chunk;
  }
}

/** Serves `/SPEED/SIZE/NAME`. With the speed `file`, the content is that of NAME in `folder`. */
function respond(folder, request, response) {
  const [, speed, size, name] = request.url.split('/');
  const range = /bytes=(\d+)-(\d*)/.exec(request.headers.range ?? '');
  const [start, end] = [Number(range?.[1] ?? 0), range?.[2] ? Number(range[2]) + 1 : Number(size)];
  response.writeHead(range ? 206 : 200, {
    etag: '"fixed"',
    'accept-ranges': 'bytes',
    'content-length': end - start,
    ...(range && { 'content-range': `bytes ${start}-${end - 1}/${size}` }),
  });
  if (speed === 'file') {
    const file = fs.createReadStream(path.join(folder, name), { start, end: end - 1, highWaterMark: MIB });
    return void pipeline(file, response).catch(() => {});
  }
  const body =
    speed === 'throttled'
      ? throttled(bytesOf(start, end, MIB / 8), request.socket)
      : bytesOf(start, end, MIB);
  pipeline(Readable.from(body, { objectMode: false }), response).catch(() => {});
}

/** A sparse disk of 1 GiB with 256 MiB of data, which packs to about a third, as a system's files do. */
function writeDisk(file) {
  const descriptor = fs.openSync(file, 'w');
  for (let mebibyte = 0; mebibyte < 256; mebibyte++) {
    const data = Buffer.alloc(MIB, 'filler');
    for (let offset = 0; offset < MIB; offset += 4096) randomBytes(1365).copy(data, offset);
    fs.writeSync(descriptor, data, 0, MIB, mebibyte * 4 * MIB);
  }
  fs.ftruncateSync(descriptor, 1024 * MIB);
  fs.closeSync(descriptor);
}

const app = `
  const { App, TerraformResource, TerraformStack } = require('cdktf');
  const { Checksum, DownloadedImage } = require('cdktf-groundwork');
  const [url, hex, script, extract] = process.argv.slice(2);
  const app = new App();
  const consumer = (stack, command) =>
    new TerraformResource(stack, 'consumer', {
      terraformResourceType: 'terraform_data',
      provisioners: [{ type: 'local-exec', command }],
    });
  const checksum = hex === 'locked' ? Checksum.locked() : Checksum.sha256(hex);
  const ours = new TerraformStack(app, 'ours');
  consumer(ours, 'test -s ' + new DownloadedImage(ours, 'image', { url, checksum, extract }).localPath);
  consumer(new TerraformStack(app, 'recipe'), script);
  app.synth();
`;

export default async function (bench) {
  const server = http.createServer((request, response) => respond(bench.folder, request, response));
  server.listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    await compareAll(bench, `http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close().closeAllConnections();
  }
}

async function compareAll(bench, origin) {
  const at = (name) => path.join(bench.folder, name);
  const remove = (...names) => names.forEach((name) => fs.rmSync(at(name), { recursive: true, force: true }));
  const stack = (name) => ({ cwd: at(`cdktf.out/stacks/${name}`) });
  const before = () => remove('cache', 'disk.img', 'cdktf.out/stacks/ours/.terraform/groundwork');
  const fetch = () => bench.run('node', [path.join(root, 'lib/cli.cjs'), 'fetch']);
  fs.writeFileSync(at('app.js'), app);

  /** Every contender fails unless the checksum matches. */
  async function publish(speed, size) {
    const url = `${origin}/${speed}/${size}/disk.img`;
    const hash = createHash('sha256');
    for (const chunk of bytesOf(0, size, MIB)) hash.update(chunk);
    const hex = hash.digest('hex');
    const check = `echo "${hex}  ${at('disk.img')}" | sha256sum -c`;
    const script = `curl -fsS -o ${at('disk.img')} ${url} && ${check}`;
    await bench.run('node', ['app.js', url, hex, script]);
    return { url, hex, check, script };
  }

  for (const [name, speed, size, rounds] of [
    ['download 512 MiB, unthrottled', 'full', 512 * MIB, 5],
    ['download 512 MiB, 20 MB/s a connection', 'throttled', 512 * MIB, 3],
    ['download 4 GiB', 'full', 4096 * MIB, 1],
    ['download 1 MiB', 'full', MIB, 5],
  ]) {
    if (!bench.wants(name)) continue;
    const { url, hex, script } = await publish(speed, size);
    const aria = ['-q', '-x8', '-s8', `--checksum=sha-256=${hex}`, url];
    const contenders = {
      '`groundwork fetch`': { before, run: fetch },
      '`curl`, then `sha256sum`': { before, run: () => bench.run('sh', ['-c', script]) },
      '`aria2c -x8`': { before, run: () => bench.run('aria2c', aria) },
    };
    await bench.compare(name, contenders, { rounds });
  }

  const locked = 'download 512 MiB, locked digest';
  if (bench.wants(locked)) {
    const { url, hex, script } = await publish('full', 512 * MIB);
    const images = { [imageKey({ url })]: { algorithm: 'sha256', hex } };
    fs.writeFileSync(at('groundwork.lock.json'), JSON.stringify({ version: 2, images }));
    await bench.run('node', ['app.js', url, 'locked', script]);
    await bench.compare(
      locked,
      {
        '`groundwork fetch`': { before, run: fetch },
        '`curl`, then `sha256sum`': { before, run: () => bench.run('sh', ['-c', script]) },
      },
      { rounds: 5 },
    );
  }

  for (const [archive, compressor] of [
    ['disk.tar.gz', 'gzip -1'],
    ['disk.tar.xz', 'xz -0'],
  ]) {
    const name = `extract 1 GiB from a sparse ${archive.replace('disk', '')}`;
    if (!bench.wants(name)) continue;
    writeDisk(at('disk.raw'));
    await bench.run('tar', ['-c', '--sparse', '-I', compressor, '-f', archive, 'disk.raw']);
    const hex = createHash('sha256')
      .update(fs.readFileSync(at(archive)))
      .digest('hex');
    const url = `${origin}/file/${fs.statSync(at(archive)).size}/${archive}`;
    const script = `curl -fsS -o fetched ${url} && echo "${hex}  fetched" | sha256sum -c && tar -xf fetched disk.raw`;
    await bench.run('node', ['app.js', url, hex, script, '*.raw']);
    const forget = () => remove('cache', 'fetched', 'disk.raw');
    const contenders = {
      '`groundwork fetch`': { before: forget, run: fetch },
      '`curl`, `sha256sum`, then `tar`': { before: forget, run: () => bench.run('sh', ['-c', script]) },
    };
    await bench.compare(name, contenders, { rounds: 3 });
  }

  for (const engine of ['terraform', 'tofu']) {
    const [cold, warm] = [`apply with a 512 MiB download, ${engine}`, `apply with 512 MiB cached, ${engine}`];
    if (!bench.wants(cold) && !bench.wants(warm)) continue;
    remove('cdktf.out', 'terraform.ours.tfstate', 'terraform.recipe.tfstate');
    const { url, hex, check, script } = await publish('full', 512 * MIB);
    for (const name of ['ours', 'recipe']) await bench.run(engine, ['init'], stack(name));
    const apply = (name) => () =>
      bench.run(engine, ['apply', '-auto-approve', '-replace=terraform_data.consumer'], stack(name));
    await bench.compare(cold, {
      DownloadedImage: { before, run: apply('ours') },
      '`curl` and `sha256sum` in a provisioner': { before, run: apply('recipe') },
    });

    if (!bench.wants(warm)) continue;
    await fetch();
    await bench.run('sh', ['-c', `${script} && mv disk.img kept.img`]);
    await bench.run('node', ['app.js', url, hex, `cp ${at('kept.img')} ${at('disk.img')} && ${check}`]);
    const forgetCopies = () => remove('disk.img', 'cdktf.out/stacks/ours/.terraform/groundwork');
    await bench.compare(warm, {
      DownloadedImage: { before: forgetCopies, run: apply('ours') },
      '`cp` and `sha256sum` in a provisioner': { before: forgetCopies, run: apply('recipe') },
    });
  }
}
