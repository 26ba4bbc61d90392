// The hand-made recipes, as stack overrides, so that an app in any language can use them.

/** Each gives an expression that changes with the folder, and the blocks that it needs. */
const TRIGGERS = {
  'tar | md5sum': (name, source) => ({
    trigger: `\${data.external.${name}.result.sum}`,
    'terraform.required_providers.external': { source: 'hashicorp/external', version: '>= 2' },
    [`data.external.${name}`]: {
      program: ['sh', '-c', `printf '{"sum":"%s"}' "$(tar -cf - -C ${source} . | md5sum)"`],
    },
  }),
  fileset: (_, source) => ({
    trigger: `\${sha256(join("", [for f in fileset("${source}", "**") : filesha256("${source}/\${f}")]))}`,
  }),
  archive_file: (name, source) => ({
    trigger: `\${data.archive_file.${name}.output_sha}`,
    'terraform.required_providers.archive': { source: 'hashicorp/archive', version: '>= 2' },
    [`data.archive_file.${name}`]: { type: 'zip', source_dir: source, output_path: `${name}.zip` },
  }),
};

/** Without rsync's `flags`, the file provisioner copies. */
export function recipeOverrides(way, folders, { login, ssh }, flags) {
  if (!(way in TRIGGERS)) return {};
  const { host, port, user, privateKeyPath } = login;
  const connection = { host, port, user, private_key: `\${file("${privateKeyPath}")}` };
  const overrides = folders.map(({ source, destination }, index) => {
    const { trigger, ...blocks } = TRIGGERS[way](`folder${index}`, source);
    const command = `rsync ${flags} --delete --no-inc-recursive -e "${ssh}" ${source}/ ${user}@${host}:${destination}/`;
    const provisioner = flags
      ? { 'local-exec': { command } }
      : { file: { source: `${source}/`, destination, connection } };
    return {
      ...blocks,
      [`resource.terraform_data.folder${index}`]: { triggers_replace: trigger, provisioner: [provisioner] },
    };
  });
  return Object.assign({}, ...overrides);
}
