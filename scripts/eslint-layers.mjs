// An ESLint rule: imports in src/ run downward only. It sees `import`, `export from`, `import()` and `require()`.
import path from 'node:path';

const DOMAINS = ['common', 'hcl', 'sync', 'download', 'proxmox', 'locks', 'tfvars'];

/** What each folder of src/ may import besides itself. */
const ALLOWED = {
  common: [],
  hcl: ['common'],
  sync: ['common'],
  download: ['common'],
  proxmox: ['common', 'hcl', 'download'],
  locks: ['common', 'hcl', 'download'],
  tfvars: ['common', 'hcl'],
  bin: DOMAINS,
  cdktf: [...DOMAINS, 'the cdktf package'],
  findings: [...DOMAINS, 'the cdktf package', 'cdktf'],
  aspects: [...DOMAINS, 'the cdktf package', 'cdktf', 'findings'],
  constructs: [...DOMAINS, 'the cdktf package', 'cdktf', 'findings'],
};

const source = path.resolve(import.meta.dirname, '../src');
const folderOf = (file) => path.relative(source, file).split(path.sep)[0];

export const layers = {
  create(context) {
    const own = folderOf(context.filename);
    const check = (node) => {
      if (!node || !Object.hasOwn(ALLOWED, own)) return;
      const imported = layerOf(node.value ?? '', context.filename);
      if (!imported || imported === own || ALLOWED[own].includes(imported)) return;
      const allowed = ALLOWED[own].join(', ') || 'itself';
      context.report({ node, message: `${own} may not import ${imported}, only: ${allowed}.` });
    };
    return {
      'ImportDeclaration, ExportAllDeclaration, ExportNamedDeclaration, ImportExpression': (node) =>
        check(node.source),
      'CallExpression[callee.name="require"]': (node) => check(node.arguments[0]),
    };
  },
};

function layerOf(specifier, importer) {
  if (/^(cdktf|constructs|@cdktf\/.*)(\/|$)/.test(specifier)) return 'the cdktf package';
  if (!specifier.startsWith('.') || specifier.endsWith('/package.json')) return undefined;
  return folderOf(path.resolve(path.dirname(importer), specifier));
}
