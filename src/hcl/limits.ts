export const MAX_FILE_MEBIBYTES = 8;

/** How deep brackets, blocks, templates, conditionals and signs may nest. */
export const MAX_NESTING = 100;
