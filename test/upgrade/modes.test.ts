// Modes whose rules or defaults have changed since version 0.1.
import * as fs from 'node:fs';
import { TerraformVariable } from 'cdktf';
import { engines } from '../support/tools';
import { Site } from '../sync/support/site';
import { readTree } from '../sync/support/trees';

/** Leaves what version 0.1 stored: no baseline, and an owner without values. */
function ageState(site: Site) {
  const state = JSON.parse(site.stateText());
  state.resources = state.resources.filter(({ name }) => !name.includes('_baseline_'));
  state.resources.find(({ name }) => name.includes('_owner_')).instances[0].attributes.triggers_replace =
    null;
  site.write({ 'terraform.main.tfstate': JSON.stringify(state) });
}

test.each(engines)('%s syncs nothing and opens nothing until the program asks for it', async (engine) => {
  const site = new Site(undefined, { 'index.html': 'hello', run: 'new' }, { engine });
  fs.chmodSync(`${site.source}/run`, 0o755);
  site.editOnHost({ run: 'old' });
  fs.chmodSync(site.live('run'), 0o700);
  const permissions = [{ pattern: '*.html', mode: '0644' }];
  const declare = (files: Record<string, boolean | undefined>) => {
    site.props = (stack) => {
      const content = new TerraformVariable(stack, 'region', { default: 'eu' }).stringValue;
      const generatedFiles = Object.entries(files).map(([path, sensitive]) => ({ path, sensitive, content }));
      return { permissions, generatedFiles };
    };
  };
  declare({ kept: true, opened: true });
  await site.deploy();
  ageState(site);

  declare({ kept: undefined, opened: undefined });
  expect((await site.deploy()).output).toContain('Resources: 1 added, 0 changed, 0 destroyed');

  permissions.push({ pattern: 'run', mode: '0755' });
  await site.deploy();
  expect(readTree(site.destination)).toMatchObject({ run: '755 new', kept: '600 eu', opened: '600 eu' });

  declare({ kept: undefined, opened: false, added: undefined });
  await site.deploy();
  expect(readTree(site.destination)).toMatchObject({ kept: '600 eu', opened: '644 eu', added: '644 eu' });

  site.synth((stack) => site.declare(stack, 'renamed'));
  await site.apply();
  expect(readTree(site.destination)).toMatchObject({ kept: '600 eu', opened: '644 eu', added: '644 eu' });
});

test('litter that was synced goes without a hook', async () => {
  const site = new Site(undefined, { 'a.txt': 'one', '.DS_Store': '', '__MACOSX/a': '' });
  const onChange = ['echo reloaded >>../log'];
  site.props = { onChange, exclude: ['!.DS_Store', '!__MACOSX'] };
  await site.sync();
  expect(site.takeLog()).toBe('reloaded\n');
  site.props = { onChange };
  await site.sync();
  expect([fs.readdirSync(site.destination), site.takeLog()]).toEqual([['a.txt'], '']);
});
