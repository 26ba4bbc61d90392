/** Beside a stack's configuration. It holds nothing but local values that are long texts. */
export const LONG_TEXTS_FILE = 'groundwork-texts.tf';
