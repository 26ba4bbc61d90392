import * as fs from 'node:fs';
import { startNginx, visitDuring } from '../support/nginx';
import { startSshd } from '../support/sshd';
import { FAULTS, Interrupter } from './support/interrupt';
import { AT_ONCE, liveId, readRelease, releaseIds } from './support/releases';
import { Site } from './support/site';
import { readTree } from './support/trees';

const SWITCHES = 50;
const ROUND = [
  'good',
  'unverified',
  'good',
  'killed',
  'earlier',
  'unhealthy',
  'good',
  'killed',
  'good',
  'killed unhealthy',
];
const PARTS = ['head.html', 'parts/a/body.html', 'parts/b/foot.html'];

/** A page of four files and an asset that only this version has. Each says which version it belongs to. */
function writeVersion(site: Site, version: number, flaw = ''): void {
  const includes = [...PARTS, `assets/${version}.js`].map((name) => `<!--# include virtual="/${name}" -->`);
  fs.rmSync(site.source, { recursive: true });
  site.edit({
    ...Object.fromEntries(PARTS.map((name) => [name, `v${version} `])),
    [`assets/${version}.js`]: `v${version} `,
    'index.html': `v${version} ${includes.join('')}`,
    'lib/unchanged.txt': 'unchanged',
    ...(!flaw.includes('unverified') && { verified: '' }),
    ...(!flaw.includes('unhealthy') && { health: '' }),
  });
}

test(`nginx serves no mixed page and loses no upload during ${SWITCHES} switches, some broken or killed`, async () => {
  const server = await startSshd();
  const interrupter = await Interrupter.start(server);
  const site = new Site(server);
  // As for PHP, a request follows the link once, and reads all its files from that release.
  const nginx = await startNginx(
    server,
    `root ${site.live('current')};
    location = /index.html { ssi on; set $release $realpath_root; }
    location ~ ^/(head|parts|assets) { root $release; }
    location /uploads/ { dav_methods PUT; }`,
  );
  site.props = {
    ...AT_ONCE,
    target: interrupter.target,
    releases: { keep: 3, shared: ['uploads/'] },
    verify: ['test -e verified'],
    healthCheck: ['curl -fsS localhost/health'],
  };
  let tools = 0;
  writeVersion(site, -2);
  await site.sync();
  for (const version of [-1, 0]) {
    writeVersion(site, version);
    tools = await interrupter.measure(site);
  }

  const passed = [-1, 0];
  const liveVersion = () => parseInt(readRelease(site)['index.html'].slice('644 v'.length));
  let kills = 0;
  const switchAll = async () => {
    for (let version = 1; version <= SWITCHES; version++) {
      const step = ROUND[(version - 1) % ROUND.length];
      const written = step === 'earlier' ? passed.at(-2) : version;
      writeVersion(site, written, step);
      if (step.startsWith('killed')) {
        const fault = FAULTS[Math.floor(version / 2) % FAULTS.length];
        if (await interrupter.interrupt(site, fault, (tools * version) / (SWITCHES + 10))) kills++;
        // A host script that is killed outright leaves its release live until the next sync.
        const mayStay = step === 'killed' || fault === 'kill the host script';
        expect([passed.at(-1), ...(mayStay ? [version] : [])]).toContain(liveVersion());
        continue;
      }
      const before = liveVersion();
      const { status } = await site.trySync();
      expect([step, status === 0]).toEqual([step, !step.startsWith('un')]);
      if (status === 0) passed.push(written);
      expect(liveVersion()).toBe(status === 0 ? written : before);
    }
  };

  let uploads = 0;
  const visit = async () => {
    const url = `http://127.0.0.1:${nginx.port}/uploads/${uploads}`;
    const [page, upload] = await Promise.all([
      nginx.get('/index.html'),
      fetch(url, { method: 'PUT', body: `${uploads++}` }),
    ]);
    return { ...page, uploadStatus: upload.status };
  };
  const visits = await visitDuring(switchAll, visit).finally(() => interrupter.stop());

  const isWhole = ({ status, body, uploadStatus }) =>
    status === 200 && /^(v\d+ )\1{4}$/.test(body) && uploadStatus === 201;
  expect(visits.filter((each) => !isWhole(each))).toEqual([]);
  expect(new Set(visits.map(({ body }) => body)).size).toBeGreaterThan(20);
  expect(kills).toBeGreaterThan(12);
  const uploaded = Array.from({ length: uploads }, (_, number) => [number, `600 ${number}`]);
  expect(readTree(site.live('shared/uploads'))).toEqual(Object.fromEntries(uploaded));

  writeVersion(site, SWITCHES + 1);
  site.props.target = site.target;
  await site.sync();
  expect(releaseIds(site)).toHaveLength(3);
  expect(releaseIds(site)).toContain(liveId(site));
  expect(fs.readdirSync(site.destination)).toEqual(['current', 'releases', 'shared']);
}, 900_000);
