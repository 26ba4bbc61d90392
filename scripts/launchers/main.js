// The package's entry point. It runs the modules of lib/index.js from one pack, each when it is first
// required. Finding and opening them one by one takes Node longer than running them, and an ordinary
// bundle would have it parse every feature for an app that uses one.
'use strict';
const fs = require('node:fs');
const path = require('node:path');

const { table, features } = JSON.parse(fs.readFileSync(path.join(__dirname, 'main.json'), 'utf8'));
// Read whole, the pack would bring on a full garbage collection in a small app.
const pack = fs.openSync(path.join(__dirname, 'main.pack'), 'r');
const modules = new Map();
// Compiled TypeScript looks for its helpers on `this`. Its own would copy all of node:fs for each importer.
const helpers = { __importStar: (imported) => imported };

function load(name) {
  if (modules.has(name)) return modules.get(name).exports;
  const { start, end, imports } = table[name];
  const file = path.join(__dirname, '..', name);
  const source = Buffer.allocUnsafe(end - start);
  fs.readSync(pack, source, 0, source.length, start);
  // Unlike node:vm, eval stays inside a test runner's sandbox. Stack traces name the unpacked twin.
  const run = (0, eval)(
    `(function (exports, require, module, __dirname) {${source}\n})\n//# sourceURL=${encodeURI(file)}`,
  );
  const module = { exports: {} };
  const requireFrom = (id) => (Object.hasOwn(imports, id) ? load(imports[id]) : require(id));
  modules.set(name, module);
  try {
    run.call(
      name.startsWith('lib/') ? helpers : module.exports,
      module.exports,
      requireFrom,
      module,
      path.dirname(file),
    );
  } catch (error) {
    modules.delete(name);
    throw error;
  }
  return module.exports;
}

Object.defineProperty(exports, '__esModule', { value: true });
for (const [name, feature] of Object.entries(features)) {
  Object.defineProperty(exports, name, { enumerable: true, get: () => load(feature)[name] });
}
