import { Bytes } from '../entry';
import { Patterns } from '../patterns';

/** What Python, Rails, Next.js, Laravel, Symfony and bundlers write beside the code, and write again if it is gone. */
const CACHES = new Patterns([
  '__pycache__/',
  '/tmp/cache/',
  '**/.next/cache/',
  '/bootstrap/cache/',
  '/var/cache/',
  '**/node_modules/.cache/',
]);

/** A cache is not saved with its release, or every deploy would leave one on the host for good. */
export function isCache(path: Bytes): boolean {
  return CACHES.match(path, 'folder');
}
