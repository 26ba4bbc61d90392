import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { DataResource, Fn, TerraformVariable } from 'cdktf';
import { SyncedDirectory, SyncedFile, Target } from 'cdktf-groundwork';
import { testWithMounts } from '../support/small-disk';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { Site } from './support/site';
import { readTree } from './support/trees';

/** Syncs the one file `motd` in the destination. */
class FileSite extends Site {
  declare(stack, id = 'site'): any {
    const props = typeof this.props === 'function' ? this.props(stack) : this.props;
    return new SyncedFile(stack, id, {
      destination: this.live('motd'),
      target: this.target,
      ...props,
    } as any);
  }
}

const fileSite = (props) => Object.assign(new FileSite(undefined), { props });

test.each(engines)('%s: files in one folder disturb neither each other nor the folder', async (engine) => {
  const site = new Site(
    await startSshd(),
    { 'prod.tfvars': 'one', 'tree/conf': 'tree' },
    { engine, hcl: engine === 'tofu' },
  );
  site.editOnHost({ foreign: 'theirs' });
  fs.chmodSync(site.destination, 0o710);
  site.env.TF_VAR_word = '${hunter2}';
  const deploy = () => {
    site.synth((stack) => {
      const word = new TerraformVariable(stack, 'word', { sensitive: true }).stringValue;
      const common = (name) => ({
        target: site.target,
        destination: site.live(name),
        deleteOnDestroy: true,
        detectDrift: true,
        onChange: [`echo '${name}' >>../log`],
      });
      const first = new SyncedFile(stack, 'first', {
        ...common('[a] *'),
        source: 'site/prod.tfvars',
        mode: '0640',
      });
      new SyncedFile(stack, 'second', {
        ...common('b'),
        content: `word=${word}`,
        destination: `${Fn.trimspace(site.destination)}/b`,
      });
      new SyncedDirectory(stack, 'tree', {
        source: 'site/tree',
        destination: site.destination,
        target: site.target,
      });
      new DataResource(stack, 'after', { dependsOn: [first], triggersReplace: { hash: first.contentHash } });
    });
    return site.apply();
  };
  await deploy();
  const others = { foreign: '644 theirs', conf: '644 tree' };
  expect(readTree(site.area)).toMatchObject({ live: '710/' });
  expect(readTree(site.destination)).toEqual({ ...others, '[a] *': '640 one', b: '600 word=${hunter2}' });
  expect(site.stateText()).not.toContain('hunter2');
  expect((await site.plan()).hasChanges).toBe(false);

  site.takeLog();
  site.edit({ 'prod.tfvars': 'two' });
  await deploy();
  expect([site.takeLog(), readTree(site.destination)['[a] *']]).toEqual(['[a] *\n', '640 two']);
  await site.destroy();
  expect(readTree(site.destination)).toEqual(others);
  expect(readTree(site.area)).toMatchObject({ live: '710/' });
});

test('a failed check brings the old file back, and a new name removes the old one', async () => {
  const site = fileSite({ content: 'good', verify: ['grep -q good motd'] });
  await site.sync();
  site.props.content = 'bad';
  expect((await site.trySync()).status).toBe(1);
  expect(readTree(site.destination)).toEqual({ motd: '644 good' });
  site.props = { content: 'good', destination: site.live('issue') };
  await site.sync();
  expect(readTree(site.destination)).toEqual({ issue: '644 good' });
});

test('a source is read through a link, and a preserved file is written once', async () => {
  const site = fileSite({ source: 'site/link', preserve: true });
  fs.symlinkSync('a.txt', `${site.source}/link`);
  await site.sync();
  site.edit({ 'a.txt': 'two' });
  await site.sync();
  expect(readTree(site.destination)).toEqual({ motd: '644 one' });
});

test('a destination that is a folder on the host is refused, and loses nothing', async () => {
  const site = fileSite({ content: 'x' });
  site.editOnHost({ 'motd/theirs': 'kept' });
  expect((await site.trySync()).status).toBe(1);
  expect(readTree(site.destination)).toEqual({ motd: '755/', 'motd/theirs': '644 kept' });
});

testWithMounts('a file that is a mount point asks for inPlace', async () => {
  const site = fileSite({ content: 'new' });
  site.editOnHost({ motd: '', '../outside': 'old' });
  execFileSync('mount', ['--bind', `${site.area}/outside`, site.live('motd')]);
  try {
    expect((await site.trySync()).output).toMatch(/motd is a mount point.*"inPlace"/);
    site.props.inPlace = true;
    await site.sync();
    expect(fs.readFileSync(`${site.area}/outside`, 'utf8')).toBe('new');
  } finally {
    execFileSync('umount', [site.live('motd')]);
  }
});

test('a mode opens sensitive content, and each host may have its own', () => {
  const targets = { a: Target.ssh({ host: 'a.example' }), b: Target.ssh({ host: 'b.example' }) };
  const perTarget = { a: { content: '1' }, b: { content: '2' } };
  const site = fileSite({
    target: undefined,
    targets,
    perTarget,
    sensitive: true,
    mode: '0640',
    group: 'app',
  });
  expect(site.stage().files).toEqual(
    ['a', 'b'].map((targetName) => ({ path: 'motd', mode: '0640', group: 'app', targetName })),
  );
});

test.each<[any, string]>([
  [{}, 'main/site: Give a local file as "source", or the text as "content"'],
  [{ source: 'site/a.txt', content: '' }, 'not both'],
  [{ source: 'site' }, 'Sync a folder with SyncedDirectory'],
  [{ source: 'missing' }, 'source "missing" is not a file'],
  [{ source: 'site/a.txt', sensitive: true }, 'go with "content"'],
  [{ content: '', destination: '/etc/' }, "must end with the file's name"],
  [{ content: '', destination: 'motd' }, 'must be an absolute path'],
  [{ content: '', destination: '/motd' }, 'lies in the root folder'],
  [{ content: '', destination: `/etc/${Fn.lower('X')}` }, 'must be known at synth'],
  [{ content: '', mode: 0o600 }, 'Write "0600"'],
  [{ content: '', inPlace: ['motd'] }, 'inPlace must be true or false'],
  [
    {
      target: undefined,
      targets: { a: Target.local(), b: Target.local() },
      perTarget: { a: { content: '' } },
    },
    'the text as "content"',
  ],
])('%j is refused: %s', (props, message) => expect(() => fileSite(props).stage()).toThrow(message));

test('two constructs for one file are refused', () => {
  const site = fileSite({ content: '' });
  expect(() => site.synth((stack) => ['a', 'b'].map((id) => site.declare(stack, id)))).toThrow('both claim');
});
