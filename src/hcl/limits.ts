export const MAX_FILE_MEBIBYTES = 8;

/** How deep brackets, blocks, templates, conditionals and signs may nest. */
export const MAX_NESTING = 100;

/** How many steps and items an expression may take beyond the length of its own text. */
export const MAX_WORK = 1_000_000;

/** The largest power of ten in a number, either way. Terraform writes every digit out. */
export const MAX_EXPONENT = 1000;
