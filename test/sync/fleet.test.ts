import * as fs from 'node:fs';
import { TerraformIterator, TerraformVariable } from 'cdktf';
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
