import * as fs from 'node:fs';
import * as path from 'node:path';
import { preProcessFile } from 'typescript';
import { root } from '../support/tools';

const source = path.join(root, 'src');

/** Types and lazy loads count too. */
function importsOf(file: string): string[] {
  return preProcessFile(fs.readFileSync(file, 'utf8'), true, true)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => path.resolve(path.dirname(file), fileName))
    .flatMap((stem) => [`${stem}.ts`, `${stem}/index.ts`].filter(fs.existsSync));
}

test('no module of the source imports itself, through however many others', () => {
  const files = (fs.readdirSync(source, { recursive: true }) as string[]).filter((name) =>
    name.endsWith('.ts'),
  );
  const visited = new Set<string>();
  const circles: string[] = [];
  const visit = (file: string, importers: string[]) => {
    if (importers.includes(file)) {
      const circle = [...importers.slice(importers.indexOf(file)), file];
      circles.push(circle.map((each) => path.relative(source, each)).join(' > '));
    } else if (!visited.has(file)) {
      visited.add(file);
      for (const imported of importsOf(file)) visit(imported, [...importers, file]);
    }
  };
  for (const name of files) visit(path.join(source, name), []);
  expect(importsOf(path.join(source, 'index.ts'))).not.toEqual([]);
  expect(circles).toEqual([]);
});
