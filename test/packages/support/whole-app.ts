import * as fs from 'node:fs';
import * as path from 'node:path';
import { serve, sha256 } from '../../download/support/server';
import { testProviderMirror, withTestProvider } from '../../proxmox/support/site';
import { succeeded } from '../../support/run';
import { startSshd } from '../../support/sshd';
import { Engine, providerMirror, root } from '../../support/tools';
import { Flavour, install, Language, nodeToCarry, shell } from './languages';

const IMAGE = 'a disk image';
/** The app suppresses the first, and the last is its own. The test provider has no SSH settings. */
const FINDINGS = 'tfvars-undeclared spare\ndatastore-no-ssh proxmox\nacme/name image\n';

const COMMANDS = {
  typescript: {
    file: 'main.ts',
    app: `${root}/node_modules/.bin/tsc --strict --module node16 --typeRoots ${root}/node_modules/@types --types node main.ts && node main.js`,
    cli: 'groundwork',
  },
  python: { file: 'main.py', app: 'python main.py', cli: 'groundwork' },
  go: { file: 'main.go', app: 'go run .', cli: 'go tool groundwork' },
};

const goModule: string = require(path.join(root, 'package.json')).jsii.targets.go.moduleName;

/** What a user changes to move an app. */
const toCdktn = (source: string) =>
  source
    .replace(goModule, `${path.posix.dirname(goModule)}/cdktn-groundwork-go`)
    .replace('hashicorp/terraform-cdk-go', 'open-constructs/cdk-terrain-go')
    .replace(/(?<!github\.com\/)cdktf/g, 'cdktn');

/** Deploys an app that uses everything from the cdktf package, and then moves it to the cdktn package. */
export async function deployAndMove(language: Language, engine: Engine) {
  const { project, cluster } = await withTestProvider({ engine });
  const [sshd, server] = await Promise.all([startSshd(), serve({ '/disk.qcow2': IMAGE })]);
  const destination = path.join(sshd.makeFolder('srv'), 'site');
  const onHost = (name: string) => fs.readFileSync(path.join(destination, name), 'utf8');
  const { file, app, cli } = COMMANDS[language];
  const source = fs.readFileSync(path.join(__dirname, '../apps', file), 'utf8');

  project.env.TERRAFORM_BINARY_NAME = engine;
  project.write({
    'site/index.html': 'first',
    'terraform.tfvars': 'greeting = "hello"\nspare = 1\n',
    'settings.json': JSON.stringify({
      platforms: [`${process.platform}_${process.arch.replace('x64', 'amd64')}`],
      mirrors: [providerMirror, await testProviderMirror()],
      node: nodeToCarry(project),
      url: `${server.origin}/disk.qcow2`,
      sha256: sha256(IMAGE),
      login: sshd.login,
      destination,
    }),
  });

  async function use(flavour: Flavour) {
    for (const name of ['.venv', 'node_modules', 'package.json', 'package-lock.json', 'go.mod', '.modules']) {
      fs.rmSync(project.path(name), { recursive: true, force: true });
    }
    project.write({ [file]: flavour === 'cdktn' ? toCdktn(source) : source });
    await install(project, language, flavour);
  }
  async function applyAndCheck(page: string) {
    await project.apply();
    expect(['index.html', '../reloaded', 'greeting.txt'].map(onHost)).toEqual([page, page, 'hello']);
    expect(`${cluster.read('local:snippets/web.yaml')}`).toMatch(/^#cloud-config\n.*hostname: "?hello/s);
    expect([onHost('../site.motd'), cluster.list('local:iso').length]).toEqual(['Welcome', 1]);
    const volume = succeeded(await project.run('output', '-raw', 'image')).stdout;
    expect(`${cluster.read(volume)}`).toBe(IMAGE);
  }

  await use('cdktf');
  const unlocked = await shell(project, app);
  expect(unlocked.status).not.toBe(0);
  expect(unlocked.output).toContain('groundwork lock');
  succeeded(await shell(project, `${cli} lock`));
  expect(succeeded(await shell(project, app)).stdout).toBe(FINDINGS);
  expect(succeeded(await shell(project, `${cli} vars`)).stdout).toMatch(/greeting.*"hello"/);
  expect(await shell(project, `${cli} vars nowhere`)).toMatchObject({ status: 1, stdout: '' });
  await applyAndCheck('first');

  await use('cdktn');
  expect(succeeded(await shell(project, app)).stdout).toBe(FINDINGS);
  expect((await project.plan()).hasChanges).toBe(false);
  expect(succeeded(await shell(project, `${cli} vars --help`)).stdout).toContain('cdktn deploy');

  await project.destroy();
  expect([fs.existsSync(`${destination}/index.html`), cluster.list('local:snippets')]).toEqual([false, []]);
  project.write({ 'site/index.html': 'second' });
  succeeded(await shell(project, app));
  await applyAndCheck('second');
}
