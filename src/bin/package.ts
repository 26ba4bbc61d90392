/** Of the flavour that this command was built for. */
export const PACKAGE = require('../../package.json') as { name: string; version: string };
