import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { layers } from './scripts/eslint-layers.mjs';

export default typescript.config(
  { ignores: ['lib', 'dist', '.tools', '**/*.generated.js', '**/cdktf.out', '**/.gen'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.jest } },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      // `require` inside a function loads a feature's code only when it is used.
      '@typescript-eslint/no-require-imports': 'off',
    },
  },
  {
    files: ['src/**/*.ts'],
    languageOptions: { parserOptions: { project: 'tsconfig.json' } },
    plugins: { groundwork: { rules: { layers } } },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      'groundwork/layers': 'error',
      'no-eval': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: 'VariableDeclarator[id.type="ArrayPattern"] > ArrayExpression:not(:has(> SpreadElement))',
          message: 'Write one declaration on a line.',
        },
      ],
      'no-new-func': 'error',
      // A bundled app has no file of ours to start from.
      'no-restricted-globals': ['error', '__dirname', '__filename'],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);
