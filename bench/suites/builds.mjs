// Two versions of what real tools build, from a fresh checkout, over the link of the suite `uplink`.
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';
import { root } from '../../scripts/tools.mjs';
import { compareChange } from '../support/changes.mjs';
import { withDistantHost } from '../support/sync-contenders.mjs';

export const tools = [
  'terraform',
  'ssh',
  'sshd',
  'nss-wrapper',
  'rsync',
  'external',
  'zstd',
  'go',
  'python3',
];

const LIBRARIES = ['yaml', 'diff', 'openpgp', 're2js', 'fast-check', 'prettier/standalone'].concat(
  ['babel', 'html', 'markdown', 'postcss', 'typescript', 'flow'].map((name) => `prettier/plugins/${name}`),
);

/** A page for each library, minified, with source maps and hashed names. All import one module that changes. */
async function buildWebApp(at, bench, version) {
  const sources = path.join(bench.folder, 'web-app');
  fs.mkdirSync(sources, { recursive: true });
  const extra =
    version > 1 ? 'document.title = `${name} (beta)`; window.onerror = (error) => alert(error);' : '';
  fs.writeFileSync(
    `${sources}/shell.js`,
    `export function show(name, page) { window[name] = page; ${extra} }`,
  );
  const entryPoints = LIBRARIES.map((library, number) => {
    const page = `import * as page from '${library}'; import { show } from './shell.js'; show('page${number}', page);`;
    const feature =
      version > 1 && number % 3 === 0 ? 'for (const key in page) console.debug(key, page[key]);' : '';
    fs.writeFileSync(`${sources}/page${number}.js`, page + feature);
    return `${sources}/page${number}.js`;
  });
  fs.rmSync(at, { recursive: true });
  await esbuild.build({
    entryPoints,
    outdir: at,
    entryNames: '[name]-[hash]',
    nodePaths: [path.join(root, 'node_modules')],
    format: 'esm',
    bundle: true,
    splitting: true,
    minify: true,
    sourcemap: true,
  });
}

function installPackages(at, bench, packages) {
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--save-exact'];
  // The timed programs run without it, but a registry may need it.
  const env = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
  return bench.run('npm', ['install', '--prefix', at, ...flags, ...packages], { env });
}

/** A web server, whose second version has one more handler. */
async function buildGoProgram(at, bench, version) {
  const extra =
    'http.HandleFunc("/health", func(w http.ResponseWriter, r *http.Request) { w.Write([]byte("ok")) })';
  const source = `package main
    import ("encoding/json"; "log"; "net/http")
    func main() {
      http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { json.NewEncoder(w).Encode(r.Header) })
      ${version > 1 ? extra : ''}
      log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
    }`;
  fs.writeFileSync(path.join(bench.folder, 'server.go'), source);
  await bench.run('go', ['build', '-o', `${at}/server`, 'server.go'], { env: { CGO_ENABLED: '0' } });
}

/** A jar is a zip file. This one holds cdktf's and ESLint's code, and the second version edits five members. */
function buildJar(at, bench, version) {
  const script = `
import pathlib, sys, zipfile
modules, jar, version = sys.argv[1:]
files = sorted(file for name in ('cdktf', 'eslint') for file in pathlib.Path(modules, name).rglob('*') if file.is_file())
with zipfile.ZipFile(jar, 'w') as archive:
    for number, file in enumerate(files):
        edit = b'// edited' if version == '2' and number % (len(files) // 5) == 7 else b''
        archive.writestr(zipfile.ZipInfo(str(file.relative_to(modules))), file.read_bytes() + edit, zipfile.ZIP_DEFLATED)`;
  fs.rmSync(`${at}/app-1.${version - 1}.jar`, { force: true });
  return bench.run('python3', [
    '-c',
    script,
    `${root}/node_modules`,
    `${at}/app-1.${version}.jar`,
    `${version}`,
  ]);
}

/** SQLite, with 200,000 rows and an index. Then 200 scattered rows change, and 1,000 are added. */
function writeDatabase(at, bench, version) {
  const script = `
import random, sqlite3, sys
random.seed(sys.argv[2])
row = lambda: (random.randrange(5000), random.randbytes(16).hex(), ' '.join(f'word{random.randrange(999)}' for _ in range(12)))
with sqlite3.connect(sys.argv[1]) as db:
    db.execute('create table if not exists items (id integer primary key, price, code, title)')
    db.execute('create unique index if not exists newest on items (id desc, price)')
    if sys.argv[2] == '2':
        db.executemany('update items set code = ? where id = ?', [(row()[1], random.randrange(200000)) for _ in range(200)])
    db.executemany('insert into items (price, code, title) values (?, ?, ?)', [row() for _ in range(200000 if sys.argv[2] == '1' else 1000)])`;
  return bench.run('python3', ['-c', script, `${at}/catalogue.db`, `${version}`]);
}

const versions = (build, first = 1, second = 2) => ({
  write: (at, bench) => build(at, bench, first),
  change: (at, bench) => build(at, bench, second),
  fresh: true,
});

const BUILDS = {
  'A bundled web app, rebuilt': versions(buildWebApp),
  'node_modules, updated': versions(
    installPackages,
    ['express@4.18.2', 'typescript@5.4.4', 'eslint@8.56.0'],
    ['express@4.19.2', 'typescript@5.4.5', 'eslint@8.57.0'],
  ),
  'A Go binary, rebuilt': versions(buildGoProgram),
  'A jar, rebuilt and renamed': versions(buildJar),
  'A database file, updated': versions(writeDatabase),
};

export default (bench) =>
  withDistantHost(bench, async (host) => {
    for (const [name, shape] of Object.entries(BUILDS)) await compareChange(bench, host, name, shape);
  });
