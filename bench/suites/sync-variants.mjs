// One edit in 20,000 files again, with other recipes, engines, languages and settings.
import { compareCases, VARIANTS } from './sync.mjs';

export { tools } from './sync.mjs';

export default (bench) => compareCases(bench, VARIANTS);
