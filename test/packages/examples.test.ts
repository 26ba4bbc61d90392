import * as fs from 'node:fs';
import * as path from 'node:path';
import ignore from 'ignore';
import { Project } from '../support/project';
import { succeeded } from '../support/run';
import { root } from '../support/tools';
import { install, INSTALL_TIMEOUT, shell } from './support/languages';

const examples = fs.readdirSync(path.join(root, 'examples'), { withFileTypes: true });
const languageOf = (name: string) => require(path.join(root, 'examples', name, 'cdktf.json')).language;
const namesIn = (...languages: string[]) =>
  examples
    .filter((entry) => entry.isDirectory() && languages.includes(languageOf(entry.name)))
    .map(({ name }) => name);

function copy(name: string, folder: string): void {
  const filter = (file: string) => !/^(node_modules|cdktf\.out|\.venv)$|\.tfstate/.test(path.basename(file));
  fs.cpSync(path.join(root, 'examples', name), folder, { recursive: true, filter });
}

describe('the TypeScript example', () => {
  const project = new Project();

  /** What an example's README asks for before the first synth that passes. */
  const PREPARE = {
    async 'mixed-platforms'(folder: string) {
      for (const platform of ['linux_amd64', 'darwin_arm64', 'windows_amd64']) {
        const build = `plugins/providers.example.com/acme/local/2.9.0/${platform}/terraform-provider-local`;
        project.write({ [`mixed-platforms/${build}`]: platform });
      }
      succeeded(await shell(project, 'npx ts-node -T main.ts; groundwork lock', folder));
    },
  };

  beforeAll(async () => {
    await install(project, 'typescript');
    for (const name of ['@types', 'typescript', '.bin/ts-node']) {
      fs.symlinkSync(path.join(root, 'node_modules', name), project.path(`node_modules/${name}`));
    }
  }, INSTALL_TIMEOUT);

  test.each(namesIn('typescript'))('%s synthesizes from the tarball', async (name) => {
    const folder = project.path(name);
    copy(name, folder);
    await PREPARE[name]?.(folder);
    const { app } = JSON.parse(fs.readFileSync(path.join(folder, 'cdktf.json'), 'utf8'));
    const { stderr } = succeeded(await shell(project, app, folder));
    expect(stderr).not.toContain(': warning: ');
    expect(fs.readdirSync(path.join(folder, 'cdktf.out/stacks'))).not.toEqual([]);
  });
});

test.each(namesIn('python', 'go'))(
  'the %s example deploys with the cdktf CLI',
  async (name) => {
    const project = new Project();
    copy(name, project.folder);
    await install(project, languageOf(name));
    succeeded(await shell(project, `cdktf deploy --auto-approve`));
    const placed = (file: string) =>
      fs.readFileSync(path.join(project.home, 'groundwork-example', file), 'utf8');
    expect(['index.html', 'greeting.txt'].map(placed)).toEqual(['<h1>It works</h1>\n', 'Hello']);
  },
  INSTALL_TIMEOUT,
);

test('no example is left out', () => {
  expect(namesIn('typescript', 'python', 'go')).toHaveLength(
    examples.filter((each) => each.isDirectory()).length,
  );
});

test.each(namesIn('typescript', 'python', 'go'))('the %s example keeps its state out of git', (name) => {
  const rules = ignore().add(fs.readFileSync(path.join(root, 'examples', name, '.gitignore'), 'utf8'));
  const written = ['terraform.main.tfstate', 'terraform.main.tfstate.backup', 'cdktf.out/manifest.json'];
  expect(rules.filter(written)).toEqual([]);
});
