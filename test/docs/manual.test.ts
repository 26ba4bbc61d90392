import * as fs from 'node:fs';
import * as path from 'node:path';
import * as cdktf from 'cdktf';
import * as groundwork from 'cdktf-groundwork';
import { temporaryFolder, writeFiles } from '../support/files';
import { run } from '../support/run';
import { root } from '../support/tools';
import { codeBlocks, PAGES, readPage } from './pages';

const namesOf = (exports: object) => Object.keys(exports).filter((name) => /^[A-Z]\w*$/.test(name));
const theirs = namesOf(cdktf).filter((name) => !(name in groundwork));

/** A sample with imports of its own gets none of these. What else it may use is in declarations.d.ts. */
const IMPORTS = `import { ${theirs} } from 'cdktf'; import { ${namesOf(groundwork)} } from 'cdktf-groundwork';`;

test('every TypeScript sample compiles', async () => {
  const folder = temporaryFolder();
  const samples = PAGES.flatMap((page) =>
    codeBlocks(page, 'ts').map(({ code, line }) => {
      const imports = /^import .* from 'cdktf(-groundwork)?';/m.test(code) ? '' : IMPORTS;
      // The padding makes an error's line that of the page.
      return [`${page.replaceAll('/', '_')}.${line}.ts`, imports + '\n'.repeat(line) + code];
    }),
  );
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: 'es2022',
    module: 'commonjs',
    types: ['node', 'jest'],
    typeRoots: [path.join(root, 'node_modules/@types')],
    paths: {
      'cdktf-groundwork': [path.join(root, 'lib')],
      '*': [path.join(root, 'node_modules/*')],
    },
  };
  const include = ['*.ts', path.join(__dirname, '*.d.ts')];
  writeFiles(folder, {
    ...Object.fromEntries(samples),
    'tsconfig.json': JSON.stringify({ compilerOptions, include }),
  });
  const { output, status } = await run(path.join(root, 'node_modules/.bin/tsc'), [], { cwd: folder });
  expect(output).toBe('');
  expect(status).toBe(0);
  expect(samples.length).toBeGreaterThan(PAGES.length);
});

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (page: string) =>
    [...readPage(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...readPage(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)].flatMap(
      ([link, file, anchor]) => {
        const target = file ? path.join(path.dirname(page), file) : page;
        const exists = fs.existsSync(path.join(root, target));
        return exists && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
      },
    ),
  );
  expect(broken).toEqual([]);
});

test('the README leads to every page', () => {
  const pages = PAGES.filter((page) => page.startsWith('docs/'));
  expect(pages.filter((page) => !readPage('README.md').includes(`(${page}`))).toEqual([]);
});

test("no page has npx offer to install a stranger's package", () => {
  expect(PAGES.filter((page) => /npx groundwork/.test(readPage(page)))).toEqual([]);
});
