import * as fs from 'node:fs';
import { TerraformVariable } from 'cdktf';
import { Target } from 'cdktf-groundwork';
import { PlainResource } from '../../src/cdktf/blocks';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { Site } from './support/site';

test.each(engines)(
  '%s: a plan shows drift, one apply repairs it, and a lost host blocks nothing',
  async (engine) => {
    const server = await startSshd({ busybox: engine === 'tofu' });
    const site = new Site(
      server,
      { edited: 'one', deleted: 'd', mode: 'm', fine: 'f' },
      { engine, hcl: engine === 'tofu' },
    );
    site.props = { detectDrift: true, onChange: ['echo ran >../log'] };
    await site.deploy();
    site.editOnHost({ foreign: 'f', fine: 'f' });
    expect((await site.plan()).hasChanges).toBe(false);

    site.editOnHost({ edited: 'two' });
    fs.rmSync(site.live('deleted'));
    fs.chmodSync(site.live('mode'), 0o600);
    site.takeLog();
    const { output } = await site.plan();
    expect(output).toMatch(
      /deleted on the host: deleted\n.*edited on the host: edited\n.*changed on the host: mode\n/,
    );
    await site.apply();
    site.expectEqual({ foreign: '644 f' });
    expect(site.takeLog()).toBe('ran\n');
    expect((await site.plan()).hasChanges).toBe(false);

    fs.rmSync(site.state, { recursive: true });
    expect((await site.plan()).output).toContain('the host has no record of this folder');
    await server.stop();
    expect((await site.plan()).output).toContain('not checked: 127.0.0.1 could not be reached');
    server.changeHostKey();
    await server.start();
    expect((await site.plan()).output).toContain('not checked: The key of 127.0.0.1 is not the one');
    await site.destroy();
  },
);

test('a host unknown at plan is fine, and an in-place update of its VM syncs nothing', async () => {
  const server = await startSshd();
  const site = new Site(server);
  const vmWith = (tag) => (stack) => {
    const vm = new PlainResource(stack, 'vm', 'terraform_data', () => ({ input: tag }));
    const hostId = vm.getStringAttribute('id');
    return { detectDrift: true, dependsOn: [vm], target: Target.ssh({ ...server.login, hostId }) };
  };
  site.props = vmWith('one');
  await site.deploy();
  site.props = vmWith('two');
  expect((await site.diff()).output).toContain('0 to add, 1 to change, 0 to destroy');
});

test.each(['detectDrift', 'deleteOnDestroy'])(
  '%s refuses a credential that would land in the state',
  (option) => {
    const site = new Site(undefined);
    site.props = (stack) => {
      const privateKey = new TerraformVariable(stack, 'key', {}).stringValue;
      return { [option]: true, target: Target.ssh({ host: 'a.example', privateKey }) };
    };
    expect(() => site.stage()).toThrow(/in the state.*Use an agent, privateKeyPath, privateKeyEnv/);
  },
);
