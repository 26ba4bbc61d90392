import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const cdktf = {
  regex: '^(cdktf|constructs|@cdktf/.*)(/.*)?$',
  message: 'Only constructs, aspects and wiring use cdktf.',
};
const outside = (folder, allowed) => ({
  regex: `^(\\.\\./)+(${layers.filter((other) => other !== folder && !allowed.includes(other)).join('|')})(/|$)`,
  message: `${folder} may import only from: ${allowed.join(', ') || 'itself'}.`,
});

const domains = {
  common: [],
  hcl: [],
  sync: [],
  download: [],
  proxmox: ['download'],
  locks: ['hcl'],
  tfvars: ['hcl'],
};
const layers = [...Object.keys(domains), 'cdktf', 'findings', 'aspects', 'constructs', 'bin', 'index'];
const restrict = (folder, ...patterns) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

export default typescript.config(
  { ignores: ['lib', 'dist', '.tools', '**/*.generated.js', '**/cdktf.out', '**/.gen'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.jest } },
    rules: {
      eqeqeq: 'error',
      // `require` inside a function loads a feature's code only when it is used.
      '@typescript-eslint/no-require-imports': 'off',
    },
  },
  {
    files: ['src/**/*.ts'],
    languageOptions: { parserOptions: { project: 'tsconfig.json' } },
    rules: { '@typescript-eslint/no-floating-promises': 'error' },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  ...Object.entries(domains).map(([folder, uses]) =>
    restrict(folder, cdktf, outside(folder, ['common', ...uses])),
  ),
  restrict('bin', cdktf, outside('bin', Object.keys(domains))),
  restrict('cdktf', outside('cdktf', [...Object.keys(domains), 'findings'])),
);
