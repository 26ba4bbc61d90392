import * as fs from 'node:fs';
import { Inventory } from 'cdktf-groundwork';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';
import { Cluster, INSTALLED } from './support/cluster';
import { LOGIN, startApi, TOKEN } from './support/stand-in-api';

const BACKUPS = {
  storage: 'backups',
  type: 'pbs',
  content: 'backup',
  server: 'private.example',
  password: 'private',
};

async function setUp(settings: Record<string, string> = { API_TOKEN: TOKEN }) {
  const cluster = new Cluster(temporaryFolder());
  cluster.storage = [...INSTALLED, { ...BACKUPS, nodes: 'pve2,pve', disable: 1 }];
  const api = await startApi(cluster);
  const project = new Project();
  // The developer's own settings must not reach the command.
  for (const name of Object.keys(process.env)) if (/^(PROXMOX|PM)_VE_/.test(name)) project.env[name] = '';
  for (const [name, value] of Object.entries({ ENDPOINT: api.endpoint, ...settings })) {
    project.env[`PROXMOX_VE_${name}`] = value;
  }
  const fetch = (...args: string[]) => project.cli('datastores', '--ca-file', api.certificateFile, ...args);
  return { cluster, api, project, fetch, file: project.path('datastores.json') };
}

test('writes an inventory without secrets, which does not depend on the order of the reply', async () => {
  const { cluster, fetch, file } = await setUp();
  expect((await fetch()).stdout).toMatch(/backups +pbs +backup +pve2,pve +shared, disabled/);
  const written = fs.readFileSync(file, 'utf8');
  expect(written).not.toMatch(/private|127\.0|terraform@/);
  expect(Inventory.fromFile(file).datastores).toMatchObject([
    { datastoreId: 'backups', nodes: ['pve', 'pve2'], disabled: true, shared: true },
    { datastoreId: 'local', content: ['backup', 'iso', 'vztmpl'] },
    { datastoreId: 'local-lvm', storageType: 'lvmthin' },
  ]);

  cluster.storage = cluster.storage
    .reverse()
    .map((each) => ({ ...each, content: each.content.split(',').reverse().join() }));
  expect(await fetch('--check', '--json')).toMatchObject({ status: 0, stdout: written });
  cluster.storage = INSTALLED;
  expect(await fetch('--check')).toMatchObject({ status: 1, stderr: expect.stringContaining('differs') });
  expect(fs.readFileSync(file, 'utf8')).toBe(written);
});

test('verifies TLS before it sends a credential, unless told not to', async () => {
  const { api, project } = await setUp();
  expect(await project.cli('datastores')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--ca-file'),
  });
  expect(api.requests).toEqual([]);
  project.env.PROXMOX_VE_INSECURE = 'true';
  expect(
    (await project.cli('datastores', '-o', 'a/b.json', '--endpoint', `${api.endpoint}api2/json/`)).status,
  ).toBe(0);
  expect(Inventory.fromFile(project.path('a/b.json')).datastores).toHaveLength(3);
});

test.each([
  { USERNAME: LOGIN.username, PASSWORD: LOGIN.password },
  { AUTH_TICKET: LOGIN.ticket, USERNAME: 'ignored@pam', PASSWORD: 'ignored' },
  { API_TOKEN: `${TOKEN}\n`, AUTH_TICKET: 'ignored' },
])('logs in, case %#', async (settings) => expect((await (await setUp(settings)).fetch()).status).toBe(0));

test('explains an empty list, and keeps the old inventory', async () => {
  const { cluster, project, fetch, file } = await setUp();
  cluster.storage = [];
  project.write({ 'datastores.json': 'old' });
  const { status, stderr } = await fetch();
  expect(status).toBe(1);
  expect(stderr).toContain("pveum acl modify /storage --tokens 'terraform@pve!ci' --roles PVEAuditor");
  expect(stderr).not.toContain('1111');
  expect(fs.readFileSync(file, 'utf8')).toBe('old');
});

test.each([
  [{ API_TOKEN: 'terraform@pve!ci=private' }, 'refused the credentials'],
  [{ USERNAME: 'root@pam', PASSWORD: 'private' }, 'refused the credentials'],
  [{ API_TOKEN: 'private' }, 'must have the form'],
  [{}, 'Set PROXMOX_VE_API_TOKEN'],
  [{ ENDPOINT: '' }, 'Set PROXMOX_VE_ENDPOINT'],
  [{ MIN_TLS: '2' }, 'must be 1.0, 1.1'],
])('%j fails without showing a secret', async (settings, message) => {
  const { status, output } = await (await setUp(settings)).fetch();
  expect([status, output]).toEqual([1, expect.stringContaining(message)]);
  expect(output).not.toMatch(/private|\n +at /);
});

test('sends no credential over plain HTTP', async () => {
  const { api, fetch } = await setUp();
  expect((await fetch('--endpoint', api.endpoint.replace('https', 'http'))).stderr).toContain(
    'must start with https://',
  );
});
