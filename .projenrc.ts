import { cdk, javascript } from 'projen';
import { moveAddresses } from './projenrc/move-addresses';

/** The one place that names the repository. Every package's address derives from it. */
const repository = 'github.com/cdktf-groundwork/cdktf-groundwork';
const version = '0.2.0';

const project = new cdk.JsiiProject({
  name: 'cdktf-groundwork',
  description:
    'CDKTF constructs that get files, images and snippets to where a stack needs them, and aspects that find mistakes at synth',
  keywords: ['cdktf', 'terraform', 'opentofu', 'proxmox', 'ssh', 'tfvars'],
  author: 'The cdktf-groundwork authors',
  authorAddress: `https://${repository}`,
  authorOrganization: true,
  repositoryUrl: `https://${repository}.git`,
  license: 'Apache-2.0',
  stability: cdk.Stability.EXPERIMENTAL,
  defaultReleaseBranch: 'main',

  packageManager: javascript.NodePackageManager.NPM,
  minNodeVersion: '20.18.1',
  projenrcTs: true,
  projenVersion: '0.104.9',
  jsiiVersion: '~5.9.0',
  typescriptVersion: '~5.9.0',
  validateTsconfig: cdk.ValidateTsconfig.MINIMAL,
  tsconfig: {
    compilerOptions: {
      noUncheckedIndexedAccess: true,
      stripInternal: true,
      inlineSourceMap: false,
      inlineSources: false,
    },
  },
  bin: { groundwork: 'lib/cli.cjs' },

  peerDeps: ['cdktf@^0.21.0', 'constructs@^10.4.2'],
  // Loaded at synth. What only the runner and the CLI use is bundled by esbuild, from devDeps.
  bundledDeps: ['decimal.js@^10', 'ignore@^7', 're2js@^2', 'yaml@^2'],
  devDeps: [
    '@cdktf/provider-local@^11',
    '@cdktf/provider-null@^11',
    '@eslint/js@^9',
    '@types/jest@^30',
    'cdktf-cli@0.21.0',
    '@types/tar-stream@^3',
    '@types/yauzl@^3',
    'commander@^14',
    'diff@^8',
    'esbuild@^0.28',
    'eslint@^9',
    'fast-check@^4',
    'globals@^16',
    'jest@^30',
    'jsii-docgen@^10.5.0',
    'openpgp@^6',
    'peggy@5.0.6',
    'tar-stream@^3',
    'typescript-eslint@^8',
    'undici@^7',
    'yauzl@^3',
  ],

  publishToPypi: { distName: 'cdktf-groundwork', module: 'cdktf_groundwork' },
  publishToGo: { moduleName: `${repository}-go`, packageName: 'groundwork' },

  // Both have a hand-written configuration: projen's would fix files and update snapshots.
  eslint: false,
  jest: false,
  prettier: true,
  prettierOptions: { settings: { singleQuote: true, printWidth: 110 } },
  github: false,
  // These have scripts of their own, which know both flavours and all three languages.
  docgen: false,
  release: false,
  sampleCode: false,
  gitignore: ['/.tools', 'cdktf.out/', '.terraform/', '*.tfstate', '*.tfstate.backup', '*.generated.js'],
});

// Later versions need Node 22.
project.addDevDeps('jsii-rosetta@5.9.72');
project.package.addVersion(version);
// Nothing here needs them, and compiling node-pty would add minutes to an install from git.
project.package.addField('allowScripts', {
  '@cdktf/node-pty-prebuilt-multiarch': false,
  '@parcel/watcher': false,
  esbuild: false,
});

for (const folder of ['.ci', '.tools', 'api', 'bench', 'examples', 'rosetta', 'scripts']) {
  project.addPackageIgnore(`/${folder}`);
}
for (const pattern of ['/API*.md', '/*.config.*', '/lib/runner.cjs']) project.addPackageIgnore(pattern);
project.gitattributes.addAttributes('/API*.md', 'linguist-generated');
for (const pattern of ['/lib/', '/dist/', '/.tools/', '/test/**/fixtures/', '*.md', '*.json']) {
  project.prettier?.addIgnorePattern(pattern);
}

project.preCompileTask.exec('node scripts/build.mjs clean grammar');
project.compileTask.reset('jsii --fail-on-warnings');
project.compileTask.env('JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION', '20');
project.postCompileTask.prependExec('node scripts/build.mjs bundles');
project.addTask('compile-all', {
  description: 'Compile lib/ and the jsii assembly',
  steps: ['pre-compile', 'compile', 'post-compile'].map((spawn) => ({ spawn })),
});
project.addTask('quick-build', {
  description: 'Fill lib/ in a second, without type checks or the jsii assembly',
  exec: 'node scripts/build.mjs grammar transpile bundles',
});
project.addTask('lint', { exec: 'eslint --max-warnings 0 . && prettier --check --log-level warn .' });
project.testTask.reset('node scripts/tools.mjs && jest', { receiveArgs: true });

project.packageTask.reset('node scripts/package.mjs', { receiveArgs: true });
for (const name of ['package-all', 'package:js', 'package:python', 'package:go', 'compat']) {
  project.removeTask(name);
}
project.addTask('docgen', {
  description: "Compile the API's examples, and write its reference in each language",
  steps: [{ spawn: 'compile-all' }, { exec: 'node scripts/api-reference.mjs' }],
});
project.addTask('compat', {
  description: 'Fail if the API breaks that of the last release',
  steps: [{ spawn: 'compile-all' }, { exec: 'node scripts/released-api.mjs check' }],
});
project.addTask('release', {
  description: 'Check everything, build the packages, and record the API as released',
  steps: ['.ci/run', 'node scripts/package.mjs', 'node scripts/released-api.mjs record'].map((exec) => ({
    exec,
  })),
});
const publishers = {
  npm: (dist: string) => `npm publish ./${dist}/js/*.tgz`,
  pypi: (dist: string) => `twine upload ${dist}/python/*`,
  go: (dist: string) => `npx --yes --package publib@0.2 publib-golang ${dist}/go`,
};
for (const [registry, command] of Object.entries(publishers)) {
  project.addTask(`publish:${registry}`, {
    description: 'Publish both flavours',
    steps: [
      { spawn: 'package' },
      ...['cdktf', 'cdktn'].map((flavour) => ({ exec: command(`dist/${flavour}`) })),
    ],
  });
}

// An install from git and `npm pack` would otherwise have no lib/. The first runs `preprepare`, and the second
// `prepack`. `prepare` would serve both, but npm warns everyone who installs a tarball that has it.
project.setScript('preprepare', 'projen compile-all');
project.setScript('prepack', 'projen compile-all');

// These must start on a fresh clone, where projen is not installed yet.
project.setScript('test', 'node scripts/test.mjs');
project.setScript('package', 'node scripts/package.mjs');
project.setScript('demo', 'node scripts/demo.mjs');
project.setScript('bench', 'node bench/run.mjs');

moveAddresses(repository);
project.synth();
