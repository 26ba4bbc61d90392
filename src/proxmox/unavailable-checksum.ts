/** Stands for a SHA-256 digest that could not be looked up. No file matches it, so none is stored unverified. */
export const UNAVAILABLE_HEX = '0'.repeat(64);
