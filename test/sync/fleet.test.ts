import * as fs from 'node:fs';
import { DataResource, TerraformIterator, TerraformVariable } from 'cdktf';
import { Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { Site } from './support/site';
import { readTree } from './support/trees';

let server;
beforeAll(async () => (server = await startSshd()));

test.each(engines)(
  '%s: hosts from an iterator are staged once, and fail or leave on their own',
  async (engine) => {
    const site = new Site(server, undefined, { engine, hcl: engine === 'tofu' });
    site.props = (stack) => {
      const hosts = TerraformIterator.fromMap(
        new TerraformVariable(stack, 'hosts', { type: 'map(string)' }).value,
      );
      return {
        forEach: hosts,
        target: Target.ssh({ ...server.login, host: hosts.value }),
        destination: `${site.area}/${hosts.key}`,
        generatedFiles: [{ path: 'name', content: hosts.key, sensitive: false }],
        onChange: ['! test -e "../broken-$(cat name)"'],
        detectDrift: true,
        deleteOnDestroy: true,
      };
    };
    site.env.TF_VAR_hosts = '{ a = "127.0.0.1", b = "localhost" }';
    fs.writeFileSync(`${site.area}/broken-b`, '');
    site.stage();
    expect((await site.attempt('apply')).status).toBe(1);
    const instances = JSON.parse(site.stateText()).resources.find(({ name }) =>
      name.startsWith('site_sync'),
    ).instances;
    expect(instances.map(({ index_key, status }) => [index_key, status])).toEqual([
      ['a', undefined],
      ['b', 'tainted'],
    ]);

    fs.rmSync(`${site.area}/broken-b`);
    await site.apply();
    expect((await site.plan()).hasChanges).toBe(false);
    site.env.TF_VAR_hosts = '{ b = "localhost" }';
    await site.apply();
    expect(readTree(site.area)).toEqual({ b: '755/', 'b/a.txt': '644 one', 'b/name': '644 b' });
  },
);

test('batches go in order, and stop at the first failed health check', async () => {
  const site = new Site(server, { version: 'one' });
  const names = ['web1', 'web2', 'web10'];
  const servers = await Promise.all(names.map(() => startSshd()));
  // Each server has a home of its own, and sees the destination in turn.
  const targets = Object.fromEntries(names.map((name, index) => [name, Target.ssh(servers[index].login)]));
  servers.forEach(({ home }, index) => fs.writeFileSync(`${home}/name`, `${names[index]}\n`));
  const healthCheck = ['cat ~/name >>../log; ! test -e ~/sick'];
  site.props = { targets, batchSize: 1, healthCheck, healthCheckAttempts: 1 };
  fs.writeFileSync(`${servers[1].home}/sick`, '');
  site.stage();
  expect((await site.attempt('apply')).status).toBe(1);
  expect(site.takeLog()).toBe('web1\nweb2\n');

  fs.rmSync(`${servers[1].home}/sick`);
  await site.apply();
  expect(site.takeLog()).toBe('web2\nweb10\n');
  expect(
    fs.readdirSync(`${site.stackFolder}/groundwork`).filter((name) => name.startsWith('tree-')),
  ).toHaveLength(1);
  site.edit({ version: 'two' });
  expect((await site.diff()).output.match(/~ "?version"? += /g)).toHaveLength(1);
});

test.each(engines)(
  '%s: a canary goes first, each host gets its own content, and a failure keeps the plan short',
  async (engine) => {
    const site = new Site(server, { version: 'one', same: 'same' }, { engine, hcl: engine === 'tofu' });
    const names = ['a', 'b', 'c'];
    const servers = await Promise.all(names.map(() => startSshd()));
    site.props = {
      targets: Object.fromEntries(names.map((name, index) => [name, Target.ssh(servers[index].login)])),
      canaries: ['c'],
      batchSize: 1,
      generatedFiles: [{ path: 'role', content: 'replica' }],
      onChange: ['echo "$(cat role) $(cat version)" >>../log', '! test -e ~/sick'],
      perTarget: {
        a: { generatedFiles: [{ path: 'role', content: 'primary' }] },
        c: { onChange: ['echo "canary $(cat role)" >>../log'] },
      },
    };
    await site.deploy();
    expect(site.takeLog()).toBe('canary replica\nprimary one\nreplica one\n');

    site.edit({ version: 'two' });
    fs.writeFileSync(`${servers[0].home}/sick`, '');
    site.stage();
    expect((await site.attempt('apply')).status).toBe(1);
    expect(site.takeLog()).toBe('canary replica\nprimary two\n');
    const { output } = await site.plan();
    expect(output.match(/~ "?version"? += /g)).toHaveLength(1);
    expect(output).not.toMatch(/same"? += /);

    fs.rmSync(`${servers[0].home}/sick`);
    await site.apply();
    expect(site.takeLog()).toBe('primary two\nreplica two\n');
    expect((await site.plan()).hasChanges).toBe(false);
  },
);

describe('create_before_destroy never spreads from a fleet to the resources of its user', () => {
  const spreads = (define) => {
    const site = new Site(undefined);
    site.synth((stack) => {
      const declare = (host, more = {}) => (
        (site.props = { targets: { a: Target.ssh({ host }) }, ...more }),
        site.declare(stack)
      );
      define(declare, new DataResource(stack, 'vm', {}), stack);
    });
    return fs.readFileSync(`${site.stackFolder}/cdk.tf.json`, 'utf8').includes('create_before_destroy');
  };

  test.each<[string, (declare, vm) => void]>([
    ['a token', (declare, vm) => declare(vm.id)],
    ['dependsOn', (declare, vm) => declare('a.example', { dependsOn: [vm] })],
    ['an override', (declare) => declare('a.example').addOverride('depends_on', ['terraform_data.vm'])],
    ['its own clean-up', (declare) => declare('a.example', { deleteOnDestroy: true })],
  ])('through %s', (_, define) => expect(spreads(define)).toBe(false));

  test('and a variable is none', () => {
    expect(
      spreads((declare, _, stack) =>
        declare(new TerraformVariable(stack, 'host', {}).stringValue, { detectDrift: true }),
      ),
    ).toBe(true);
  });
});

test("an override reaches each host's sync, and files names a host's own", () => {
  const site = new Site(undefined);
  site.props = {
    targets: { a: Target.ssh({ host: 'a.example' }), b: Target.ssh({ host: 'b.example' }) },
    perTarget: { b: { generatedFiles: [{ path: 'id', content: '2' }] } },
  };
  const { files } = site.synth((stack) => {
    const synced = site.declare(stack);
    synced.addOverride('triggers_replace.again', '1');
    return synced;
  });
  expect(fs.readFileSync(`${site.stackFolder}/cdk.tf.json`, 'utf8').match(/"again"/g)).toHaveLength(2);
  expect(files).toEqual([
    { path: 'a.txt', mode: '0644' },
    { path: 'id', mode: '0644', targetName: 'b' },
  ]);
});
