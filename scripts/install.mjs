// Installs the built package into an app's folder as a user would, building it first if need be.
// Usage: node scripts/install.mjs typescript|python|go FOLDER [cdktf|cdktn]
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { CDKTN_PEERS, manifestOf } from './flavours.mjs';
import { ensurePackages, pacmak } from './package.mjs';
import { ensureTools, quietly, root } from './tools.mjs';

const NPM_INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];

const installers = {
  /** Into node_modules/. */
  async typescript(cwd, packages, { devDependencies }) {
    const peers = Object.entries(devDependencies).map(([name, version]) => `${name}@${version}`);
    await quietly('npm', [...NPM_INSTALL, '--prefix', '.', onlyFile(packages, 'js', '.tgz'), ...peers], {
      cwd,
    });
  },

  /** Into .venv/. */
  async python(cwd, packages) {
    // pip is slow to copy, so the environment that builds wheels lends its own.
    const python = path.join(root, '.tools/python-build/bin/python');
    const pip = ['-m', 'pip', '--python', '.venv', 'install', '--no-compile'];
    await quietly(python, ['-m', 'venv', '--without-pip', '.venv'], { cwd });
    await quietly(python, [...pip, onlyFile(packages, 'python', '.whl')], { cwd });
  },

  /** Into go.mod, with `groundwork` as a tool. The app's source must be there already. */
  async go(cwd, packages, { jsii, devDependencies }) {
    const { moduleName, packageName } = jsii.targets.go;
    const module = `${moduleName}/${packageName}`;
    const go = (...args) => quietly('go', args, { cwd });
    const copy = path.join(cwd, '.modules', packageName);
    fs.cpSync(path.join(packages, 'go', packageName), copy, { recursive: true });
    if (!fs.existsSync(path.join(cwd, 'go.mod'))) await go('mod', 'init', 'app');
    await go('mod', 'edit', `-replace=${module}=${copy}`, `-tool=${module}/cmd/groundwork`);
    if (devDependencies.cdktn) await go('mod', 'edit', `-replace=${await cdktnBindings()}`);
    await go('mod', 'tidy');
  },
};

export async function install(language, folder, flavour = 'cdktf') {
  if (!Object.hasOwn(installers, language)) throw new Error(`Choose one of: ${Object.keys(installers)}.`);
  ensureTools({ typescript: [], python: ['python-build'], go: ['go'] }[language]);
  fs.mkdirSync(folder, { recursive: true });
  await installers[language](path.resolve(folder), await ensurePackages(flavour), manifestOf(flavour));
}

/** Not every Go proxy has cdktn, so its bindings are generated from its npm package, as its own release does. */
async function cdktnBindings() {
  const folder = path.join(root, '.tools', `cdktn-go-${CDKTN_PEERS.cdktn}`);
  if (!fs.existsSync(folder)) {
    const draft = fs.mkdtempSync(`${folder}.draft-`);
    fs.writeFileSync(path.join(draft, 'package.json'), JSON.stringify({ dependencies: CDKTN_PEERS }));
    await quietly('npm', NPM_INSTALL, { cwd: draft });
    const options = ['--targets', 'go', '--outdir', draft, '--rosetta-unknown-snippets', 'verbatim'];
    await pacmak(path.join(draft, 'node_modules/cdktn'), ...options);
    if (!fs.existsSync(folder)) fs.renameSync(path.join(draft, 'go/cdktn'), folder);
    fs.rmSync(draft, { recursive: true });
  }
  const [, module] = /^module (.+)/.exec(fs.readFileSync(path.join(folder, 'go.mod'), 'utf8'));
  return `${module}=${folder}`;
}

function onlyFile(packages, kind, extension) {
  const folder = path.join(packages, kind);
  return path.join(
    folder,
    fs.readdirSync(folder).find((name) => name.endsWith(extension)),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await install(...process.argv.slice(2));
