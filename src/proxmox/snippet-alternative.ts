/** The other remedy wherever a cluster cannot take snippets. */
export const WITHOUT_SNIPPETS =
  'For cloud-init data, a CloudInitDisk does without snippets and without SSH to the node.';
