import { cdk, javascript } from 'projen';

/** The one place that names the repository. Every package's address derives from it. */
const repository = 'github.com/cdktf-groundwork/cdktf-groundwork';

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
  bundledDeps: ['decimal.js@^10', 'ignore@^7', 'yaml@^2'],
  devDeps: [
    '@cdktf/provider-local@^11',
    '@cdktf/provider-null@^11',
    '@eslint/js@^9',
    '@types/jest@^30',
    'cdktf-cli@0.21.0',
    'commander@^14',
    'esbuild@^0.28',
    'eslint@^9',
    'fast-check@^4',
    'globals@^16',
    'jest@^30',
    'peggy@5.0.6',
    'tar@^7',
    'typescript-eslint@^8',
    'undici@^7',
  ],

  publishToPypi: { distName: 'cdktf-groundwork', module: 'cdktf_groundwork' },
  publishToGo: { moduleName: `${repository}-go`, packageName: 'groundwork' },

  // Both have a hand-written configuration: projen's would fix files and update snapshots.
  eslint: false,
  jest: false,
  prettier: true,
  prettierOptions: { settings: { singleQuote: true, printWidth: 110 } },
  github: false,
  sampleCode: false,
  gitignore: ['/.tools', 'cdktf.out/', '.terraform/', '*.tfstate', '*.tfstate.backup', '*.generated.js'],
});

// Later versions need Node 22.
project.addDevDeps('jsii-rosetta@5.9.72', 'commit-and-tag-version@^12');

for (const pattern of ['/.ci/', '/.tools/', '/bench/', '/examples/', '/scripts/', '/*.config.*']) {
  project.addPackageIgnore(pattern);
}
for (const pattern of ['/API.md', '/lib/', '/dist/', '/.tools/', '/test/**/fixtures/', '*.md', '*.json']) {
  project.prettier?.addIgnorePattern(pattern);
}

project.preCompileTask.exec('node scripts/build.mjs grammar');
project.compileTask.reset('jsii --fail-on-warnings');
project.compileTask.env('JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION', '20');
project.postCompileTask.prependExec('node scripts/build.mjs bundles');
project.addTask('compile-all', {
  description: 'Compile lib/, the jsii assembly and API.md',
  steps: ['pre-compile', 'compile', 'post-compile'].map((spawn) => ({ spawn })),
});
project.addTask('quick-build', {
  description: 'Fill lib/ in a second, without type checks or the jsii assembly',
  exec: 'node scripts/build.mjs grammar transpile bundles',
});
project.addTask('lint', { exec: 'eslint --max-warnings 0 . && prettier --check --log-level warn .' });
project.testTask.reset('node scripts/tools.mjs && jest', { receiveArgs: true });

// These two must start on a fresh clone, where projen is not installed yet.
project.setScript('test', 'node scripts/test.mjs');
project.setScript('demo', 'node scripts/demo.mjs');
project.setScript('bench', 'node bench/run.mjs');

project.synth();
