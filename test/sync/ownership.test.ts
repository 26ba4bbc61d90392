import * as fs from 'node:fs';
import { TerraformStack, TerraformVariable } from 'cdktf';
import { SyncedDirectory, Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { Site } from './support/site';
import { readTree } from './support/trees';

let server;
beforeAll(async () => (server = await startSshd()));

const names = (site: Site) => Object.keys(readTree(site.destination)).sort();

test('workspaces that share a destination never prune each other', async () => {
  const site = new Site(server, { first: '1' });
  await site.deploy();
  await site.run('workspace', 'new', 'second');
  site.remove('first');
  site.edit({ second: '2' });
  await site.deploy();
  expect(names(site)).toEqual(['first', 'second']);
});

test('the newer claim takes a path over, also from a nested destination, and the older then leaves it', async () => {
  const outer = new Site(server, { own: 'o', 'app/shared': 'outer', 'app/outer-only': 'o' });
  const inner = new Site(server, { shared: 'inner', own: 'i' });
  inner.destination = outer.live('app');
  await outer.sync();
  expect((await inner.sync()).output).toContain('Taking over 1 file from main/site: shared');
  outer.remove('app');
  await outer.sync();
  expect(readTree(inner.destination)).toEqual({ shared: '644 inner', own: '644 i' });
  inner.remove('shared');
  await inner.sync();
  expect(names(outer)).toEqual(['app', 'app/own', 'own']);
});

test('an empty folder that another claim lists is not removed', async () => {
  const [first, second] = [new Site(server, { a: '' }), new Site(server, { b: '' })];
  second.destination = first.destination;
  for (const site of [first, second]) fs.mkdirSync(`${site.source}/logs`);
  for (const site of [first, second, first]) await site.sync();
  first.remove('logs');
  await first.sync();
  expect(names(first)).toEqual(['a', 'b', 'logs']);
});

describe('within one app', () => {
  const declare = (stack, id, source, destination, host = 'a.example') =>
    new SyncedDirectory(stack, id, { source, destination, target: Target.ssh({ host }) });
  const project = () => new Site(undefined, { 'one/conf/x': '', 'two/x': '', 'three/conf/y': '' });

  test('two claims on a path are an error, across stacks and with a token host too', () => {
    const across = (stack, app) => {
      declare(stack, 'one', 'site/one', '/etc');
      declare(new TerraformStack(app, 'other'), 'two', 'site/two', '/etc/conf');
    };
    expect(() => project().synth(across)).toThrow('main/one and other/two both claim /etc/conf/x');
    const byToken = (stack) => {
      const host = new TerraformVariable(stack, 'host', {});
      for (const id of ['a', 'b']) declare(stack, id, 'site/two', '/etc', host.stringValue);
    };
    expect(() => project().synth(byToken)).toThrow('main/a and main/b both claim /etc/x');
  });

  test("two rules that disagree on a shared folder's mode are an error", () => {
    const define = (stack) => {
      for (const [name, directoryMode] of [
        ['one', '0700'],
        ['three', '0755'],
      ]) {
        const permissions = [{ pattern: 'conf/', directoryMode }];
        new SyncedDirectory(stack, name, {
          source: `site/${name}`,
          destination: '/etc',
          target: Target.local(),
          permissions,
        });
      }
    };
    expect(() => project().synth(define)).toThrow('both claim /etc/conf on');
  });

  test('a shared folder, a similar name and another host are fine', () => {
    const define = (stack) => {
      declare(stack, 'one', 'site/one', '/etc');
      declare(stack, 'shares-a-folder', 'site/three', '/etc');
      declare(stack, 'similar-name', 'site/two', '/etc/conf2');
      declare(stack, 'other-host', 'site/one', '/etc', 'b.example');
    };
    expect(() => project().synth(define)).not.toThrow();
  });
});
