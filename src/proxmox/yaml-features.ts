/** Everything that needs the YAML parser. Constructs and aspects reach it through `yamlFeatures()`. */
export { checkOwnContent, checkStacks } from './checks/check-stacks';
export { withInstanceId } from './disk/instance-id';
export { checkContent, checkSize } from './snippets/content-rules';
export { splitAtValues } from './snippets/yaml-values';
