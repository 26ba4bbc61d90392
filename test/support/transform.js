// Strips types for jest. The source is type-checked by jsii.
const { transformSync } = require('esbuild');

module.exports = {
  process: (source, sourcefile) =>
    transformSync(source, {
      sourcefile,
      loader: sourcefile.endsWith('.sh') ? 'text' : 'ts',
      format: 'cjs',
      target: 'node20',
      sourcemap: 'inline',
    }),
};
