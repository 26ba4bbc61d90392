// Finds the programs that the demo, the tests and the benchmarks need, and installs missing ones in .tools/.
// Usage: node scripts/tools.mjs [NAME...]
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = path.resolve(fileURLToPath(import.meta.url), '../..');
const tools = path.join(root, '.tools');
const bin = path.join(tools, 'bin');
const mirror = path.join(tools, 'mirror');
const searchPath = [bin, process.env.PATH, '/usr/sbin'].join(path.delimiter);

process.env.JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION = '20';

/** `conda` and `debian` name the package; `minimum` is the first release with ephemeral resources. */
const programs = {
  terraform: { conda: 'terraform', minimum: [1, 10] },
  tofu: { conda: 'opentofu', minimum: [1, 11] },
  ssh: { conda: 'openssh' },
  sshd: { conda: 'openssh' },
  go: { conda: 'go-nocgo' },
  xz: { conda: 'xz' },
  zstd: { conda: 'zstd' },
  bzip2: { conda: 'bzip2' },
  zip: { conda: 'zip' },
  tcsh: { debian: 'tcsh' },
  busybox: { debian: 'busybox' },
  rsync: { conda: 'rsync' },
  aria2c: { conda: 'aria2' },
  curl: { conda: 'curl' },
  gpg: { conda: 'gnupg' },
  time: { debian: 'time' },
  python3: { conda: 'python' },
};
const providers = ['local', 'null', 'archive', 'external'];

const others = {
  /** The archived cdktf CLI has a native part that is not built for Node 23 and later. Apps keep this Node. */
  cdktf() {
    ensureDependencies();
    const nativePart = path.join(root, 'node_modules/@cdktf/node-pty-prebuilt-multiarch');
    const fromScript = (file) => `"\${0%/*}"/${quote(path.relative(bin, file))}`;
    const otherNode = () => installConda('nodejs=20', 'The cdktf CLI needs Node 20 or 22. Run this with one');
    const node =
      spawnSync(process.execPath, [nativePart]).status === 0
        ? quote(process.execPath)
        : fromScript(path.join(otherNode(), 'bin/node'));
    const cli = fromScript(path.join(root, 'node_modules/cdktf-cli/bundle/bin/cdktf.js'));
    writeExecutable(path.join(bin, 'cdktf'), `#!/bin/sh\nexec ${node} ${cli} "$@"\n`);
  },

  /** Lets the test sshd have its own users, so that tests never touch the system's accounts. */
  'nss-wrapper'() {
    const link = path.join(tools, 'libnss_wrapper.so');
    if (fs.existsSync(link)) return;
    symlink(unpackDebian('libnss-wrapper', 'libnss_wrapper.so'), link);
  },

  /** Always Debian's, with its /etc/nginx, since the manual's recipe is for that layout. */
  nginx() {
    if (fs.existsSync(path.join(tools, 'debian/nginx-common/etc/nginx/nginx.conf'))) return;
    unpackDebian('nginx', 'nginx');
    unpackDebian('nginx-common', 'nginx.service');
  },

  /** A YAML 1.1 parser that is not ours. */
  pyyaml: () => ensurePython('python', 'yaml', ['PyYAML']),

  /** A Python that can import Debian's cloud-init, which is never installed or started, and an ISO reader. */
  'cloud-init'() {
    const folder = path.join(tools, 'debian/cloud-init');
    if (!fs.existsSync(path.join(folder, 'usr'))) unpackDebian('cloud-init', 'cloud-init');
    const libraries = ['PyYAML', 'jinja2', 'jsonpatch', 'jsonschema', 'requests', 'configobj', 'pycdlib'];
    ensurePython('cloud-init', 'pycdlib', libraries);
    const [version] = fs.readdirSync(path.join(tools, 'cloud-init/lib'));
    const packages = path.join(tools, 'cloud-init/lib', version, 'site-packages');
    const unpacked = path.relative(packages, path.join(folder, 'usr/lib/python3/dist-packages'));
    fs.writeFileSync(path.join(packages, 'cloud-init.pth'), `${unpacked}\n`);
  },

  /** What builds a wheel. */
  'python-build': () => ensurePython('python-build', 'build', ['build', 'setuptools>=75']),
};

export const testTools = [
  'gpg',
  ...[
    'terraform',
    'tofu',
    'ssh',
    'sshd',
    'go',
    'xz',
    'zstd',
    'bzip2',
    'zip',
    'tcsh',
    'busybox',
    'nss-wrapper',
  ],
  ...['nginx', 'curl'],
  ...['cdktf', 'local', 'null', 'pyyaml', 'cloud-init', 'python-build'],
];

/** Makes the named tools available, and returns the environment in which they are found. */
export function ensureTools(names) {
  fs.mkdirSync(bin, { recursive: true });
  for (const name of names) {
    if (providers.includes(name)) ensureProvider(name);
    else if (name in others) others[name]();
    else ensureProgram(name);
  }
  const config = path.join(tools, 'terraformrc');
  fs.writeFileSync(
    config,
    `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`,
  );
  return { ...process.env, PATH: searchPath, TF_CLI_CONFIG_FILE: config, CHECKPOINT_DISABLE: '1' };
}

/** Installs the project's own dependencies unless it has all that the lock file lists. */
export function ensureDependencies() {
  const packagesIn = (name) => {
    const file = path.join(root, name);
    return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')).packages : {};
  };
  const installed = packagesIn('node_modules/.package-lock.json');
  const isMissing = ([at, { version, optional }]) => at && !optional && installed[at]?.version !== version;
  if (Object.entries(packagesIn('package-lock.json')).some(isMissing)) run('npm', ['ci', '--ignore-scripts']);
}

export function run(command, args, options = {}) {
  const { status } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options });
  if (status !== 0) process.exit(status ?? 1);
}

/** Runs a program beside others, and shows its output only if it fails. */
export function quietly(command, args, options = {}) {
  const env = { ...process.env, PATH: searchPath };
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd: root, env, maxBuffer: Infinity, ...options }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
  });
}

/** A virtual environment in .tools/ that can import `module`. */
function ensurePython(name, module, requirements) {
  const python = path.join(tools, name, 'bin/python');
  if (spawnSync(python, ['-I', '-c', `import ${module}`]).status === 0) return;
  ensureProgram('python3');
  run(which('python3'), ['-m', 'venv', path.join(tools, name)]);
  run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...requirements]);
}

function ensureProgram(name) {
  const { conda, debian, minimum } = programs[name];
  const found = which(name);
  if (found && (!minimum || isAtLeast(found, minimum))) return;
  const installed = conda ? path.join(installConda(conda), 'bin', name) : unpackDebian(debian, name);
  symlink(installed, path.join(bin, name));
}

function ensureProvider(name) {
  const folder = (host) => path.join(mirror, host, 'hashicorp', name);
  if (fs.existsSync(folder('registry.opentofu.org'))) return;
  if (!mirrorFromRegistry(name)) {
    const prefix = installConda(`terraform-provider-${name}`);
    fs.cpSync(path.join(prefix, 'plugins'), mirror, { recursive: true });
  }
  fs.cpSync(folder('registry.terraform.io'), folder('registry.opentofu.org'), { recursive: true });
}

/** The registry is the fallback for machines without a conda client. */
function mirrorFromRegistry(name) {
  if (condaClient()) return false;
  const cwd = fs.mkdtempSync(path.join(tools, 'registry-'));
  const config = { terraform: { required_providers: { [name]: { source: `hashicorp/${name}` } } } };
  fs.writeFileSync(path.join(cwd, 'main.tf.json'), JSON.stringify(config));
  const { status } = spawnSync(which('terraform'), ['providers', 'mirror', mirror], { cwd });
  fs.rmSync(cwd, { recursive: true });
  return status === 0;
}

function installConda(name, remedy = `${name} is missing. Install it`) {
  const prefix = path.join(tools, 'conda', name);
  if (fs.existsSync(path.join(prefix, 'conda-meta'))) return prefix;
  const client = condaClient();
  if (!client) fail(`${remedy}, or install micromamba so that this script can get it.`);
  console.log(`Installing ${name} from conda-forge into .tools/`);
  run(client, ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', name]);
  return prefix;
}

/** Unpacks a Debian package without installing it, which needs no root, and returns one of its files. */
function unpackDebian(name, fileName) {
  if (!which('apt-get')) fail(`${name} is missing. Install it with your system's package manager.`);
  console.log(`Unpacking Debian's ${name} into .tools/`);
  const cwd = path.join(tools, 'debian', name);
  const lists = path.join(tools, 'debian', 'lists');
  const apt = [
    '-qq',
    '-o',
    `Dir::State::Lists=${lists}`,
    '-o',
    'Dir::Cache=/dev/null',
    '-o',
    'APT::Sandbox::User=',
  ];
  fs.rmSync(cwd, { recursive: true, force: true });
  fs.mkdirSync(cwd, { recursive: true });
  if (!fs.existsSync(lists)) {
    fs.mkdirSync(path.join(lists, 'partial'), { recursive: true });
    run('apt-get', [...apt, 'update']);
  }
  run('apt-get', [...apt, 'download', name], { cwd });
  run('dpkg-deb', ['-x', fs.readdirSync(cwd)[0], '.'], { cwd });
  const isWanted = (file) => path.basename(file) === fileName && /\b(s?bin|lib)\//.test(file);
  return path.join(cwd, fs.readdirSync(cwd, { recursive: true }).find(isWanted));
}

function condaClient() {
  return ['micromamba', 'mamba', 'conda'].map(which).find(Boolean);
}

function which(name) {
  return searchPath
    .split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
}

function isAtLeast(program, [major, minor]) {
  const env = { ...process.env, CHECKPOINT_DISABLE: '1' };
  const output = execFileSync(program, ['version'], { encoding: 'utf8', stdio: 'pipe', env });
  const [, foundMajor, foundMinor] = /v(\d+)\.(\d+)/.exec(output).map(Number);
  return foundMajor > major || (foundMajor === major && foundMinor >= minor);
}

function symlink(target, link) {
  fs.rmSync(link, { force: true });
  fs.symlinkSync(target, link);
}

function quote(word) {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** By a rename, since tests may be running the old one. */
function writeExecutable(file, text) {
  fs.writeFileSync(`${file}.${process.pid}`, text, { mode: 0o755 });
  fs.renameSync(`${file}.${process.pid}`, file);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  ensureTools(process.argv.length > 2 ? process.argv.slice(2) : testTools);
}
