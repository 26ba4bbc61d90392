// Builds the npm tarball, the Python wheel and the Go module in dist/FLAVOUR/, unless they are up to date.
// Usage: node scripts/package.mjs [cdktf] [cdktn]
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { CDKTN_PEERS, FLAVOURS, manifestOf, renameSource } from './flavours.mjs';
import { ensureDependencies, ensureTools, quietly, root } from './tools.mjs';

const COPIED = [
  'src',
  'rosetta',
  'tsconfig.json',
  '.npmignore',
  'README.md',
  'CHANGELOG.md',
  'LICENSE',
  'docs',
];
const SCRIPTS = ['build.mjs', 'flavours.mjs', 'launchers', 'package.mjs'];
const INPUTS = [...COPIED, ...SCRIPTS.map((name) => `scripts/${name}`), 'package.json', 'package-lock.json'];
const STAMP = '.inputs';

/** Returns the folder that holds js/, python/ and go/. */
export async function ensurePackages(flavour) {
  const manifest = manifestOf(flavour);
  const output = path.join(root, 'dist', flavour);
  const stamp = hashOfInputs();
  const isCurrent = () => fs.existsSync(path.join(output, `${STAMP}-${stamp}`));
  if (isCurrent()) return output;

  ensureDependencies();
  ensureTools(['python-build']);
  fs.mkdirSync(path.dirname(output), { recursive: true });
  // Inside the checkout, so that the compiler finds its node_modules.
  const project = fs.mkdtempSync(path.join(root, 'dist', `.${flavour}-`));
  try {
    await copyProject(project, flavour, manifest);
    await compile(project);
    const built = await generate(project, manifest);
    fs.writeFileSync(path.join(built, `${STAMP}-${stamp}`), '');
    // Another process may have finished the same build first.
    if (!isCurrent()) {
      fs.rmSync(output, { recursive: true, force: true });
      fs.renameSync(built, output);
    }
  } finally {
    fs.rmSync(project, { recursive: true, force: true });
  }
  return output;
}

/** Generates the Python or Go source for the npm package in `cwd`. It does not compile that source. */
export function pacmak(cwd, ...args) {
  return quietly(tool('jsii-pacmak'), ['--code-only', ...args], { cwd });
}

async function copyProject(project, flavour, manifest) {
  const write = (name, content) => {
    fs.mkdirSync(path.dirname(path.join(project, name)), { recursive: true });
    fs.writeFileSync(path.join(project, name), content);
  };
  if (flavour === 'cdktn') {
    write('package.json', JSON.stringify({ dependencies: CDKTN_PEERS }));
    await quietly('npm', ['install', '--ignore-scripts', '--no-audit'], { cwd: project });
  }
  write('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
  for (const name of filesOf(COPIED)) {
    write(name, renameSource(fs.readFileSync(path.join(root, name), 'utf8'), flavour));
  }
  for (const name of manifest.bundledDependencies) {
    const within = (folder) => path.join(folder, 'node_modules', name);
    fs.cpSync(within(root), within(project), { recursive: true });
  }
}

async function compile(cwd) {
  const step = (name) => quietly(process.execPath, [path.join(root, 'scripts/build.mjs'), name], { cwd });
  await step('grammar');
  await quietly(tool('jsii'), ['--fail-on-warnings'], { cwd });
  await step('bundles');
}

async function generate(project, { jsii: { targets } }) {
  const built = path.join(project, 'dist/packages');
  await pacmak(project, '--targets', 'python', '--targets', 'go', '--outdir', built);

  const goCommand = path.join(built, 'go', targets.go.packageName, 'cmd/groundwork');
  addLauncher(project, 'groundwork.go', path.join(goCommand, 'main.go'));

  const pythonSource = path.join(project, 'dist/python-source');
  fs.renameSync(path.join(built, 'python'), pythonSource);
  fs.mkdirSync(path.join(built, 'js'));
  await quietly('npm', ['pack', '--pack-destination', path.join(built, 'js')], { cwd: project });
  await buildWheel(project, pythonSource, `${targets.python.module}_cli`, path.join(built, 'python'));
  return built;
}

/** jsii's own launcher holds all output back until the command ends, and Windows cannot start it. */
async function buildWheel(project, source, cli, output) {
  addLauncher(project, 'groundwork.py', path.join(source, 'src', cli, '__init__.py'));
  const setup = path.join(source, 'setup.py');
  const ownLauncher = [
    'del kwargs["scripts"]',
    `kwargs["packages"].append("${cli}")`,
    `kwargs["package_data"]["${cli}"] = ["lib/**/*"]`,
    `kwargs["entry_points"] = {"console_scripts": ["groundwork = ${cli}:main"]}`,
  ];
  const call = /^setuptools\.setup\(/m;
  fs.writeFileSync(setup, fs.readFileSync(setup, 'utf8').replace(call, `${ownLauncher.join('\n')}\n$&`));
  const python = path.join(root, '.tools/python-build/bin/python');
  await quietly(python, ['-m', 'build', '--no-isolation', '--skip-dependency-check', '-o', output, source]);
}

/** Writes a launcher, and beside it the command that it starts. */
function addLauncher(project, name, file) {
  for (const part of ['lib/cli.cjs', 'lib/openpgp.cjs', 'lib/undici.cjs', 'lib/THIRD-PARTY-LICENSES']) {
    fs.cpSync(path.join(project, part), path.join(path.dirname(file), part));
  }
  fs.copyFileSync(path.join(root, 'scripts/launchers', name), file);
}

function hashOfInputs() {
  const hash = createHash('sha256');
  for (const name of filesOf(INPUTS))
    hash.update(`\0${name}\0`).update(fs.readFileSync(path.join(root, name)));
  return hash.digest('hex').slice(0, 16);
}

function filesOf(names) {
  return names.flatMap((name) => {
    if (name.endsWith('.generated.js')) return [];
    if (!fs.statSync(path.join(root, name)).isDirectory()) return [name];
    return filesOf(fs.readdirSync(path.join(root, name)).map((child) => path.join(name, child)));
  });
}

function tool(name) {
  return path.join(root, 'node_modules/.bin', name);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const flavours = process.argv.length > 2 ? process.argv.slice(2) : FLAVOURS;
  for (const output of await Promise.all(flavours.map(ensurePackages))) {
    console.log(`The packages are in ${path.relative(process.cwd(), output)}`);
  }
}
