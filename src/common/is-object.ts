/** Whether `value` is plain data with keys: no array, and nothing that a class made. */
export function isObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  // Compared by depth, because a test runner's sandbox has an Object.prototype of its own.
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
