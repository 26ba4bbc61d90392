/** The keys of a cloud-config, from cloud-init 22.4 to 26.2. Where its code takes more than its schema, so does this. */
import {
  anyMapping,
  anything,
  byType,
  choice,
  either,
  empty,
  flag,
  hyphenated,
  Keys,
  list,
  mapOf,
  mapping,
  mode,
  number,
  strictFlag,
  strictText,
  text,
  textLike,
  texts,
  textsOrOne,
  usually,
} from './shapes';

const textOrTexts = either(text, texts);
const textOrFlag = either(text, flag);
const setting = either(text, number, flag);
const anyList = list(anything);
const command = either(strictText, texts);

const USER_KEYS: Keys = {
  'name snapuser gecos homedir shell primary_group selinux_user expiredate inactive': text,
  'passwd hashed_passwd plain_text_passwd': text,
  'lock_passwd system create_groups no_create_home no_log_init no_user_group ssh_redirect_user': strictFlag,
  'ssh_authorized_keys ssh_import_id': textsOrOne,
  groups: either(text, texts, mapOf(empty)),
  sudo: either(strictText, list(either(strictText, empty)), choice('false'), empty),
  doas: texts,
  uid: either(number, text),
};
const USER_OPTIONS = {
  deprecated: hyphenated(
    'lock_passwd hashed_passwd plain_text_passwd primary_group selinux_user create_groups no_create_home ' +
      'no_log_init no_user_group ssh_authorized_keys ssh_import_id ssh_redirect_user',
  ),
  advice: {
    password: 'Write "plain_text_passwd", or "hashed_passwd" or "passwd" for a hash.',
    'ssh_keys ssh_key sshKeys authorized_keys keys': 'Did you mean "ssh_authorized_keys"?',
    'username user': 'Did you mean "name"?',
    home: 'Did you mean "homedir"?',
  },
};
const groupMembers = mapOf(either(text, texts, empty));

const LOGIN: Keys = {
  users: either(
    text,
    list(either(text, texts, mapping(USER_KEYS, { ...USER_OPTIONS, required: ['name snapuser'] }))),
    anyMapping,
  ),
  // It changes the image's default user, who has a name already.
  user: either(text, mapping(USER_KEYS, USER_OPTIONS)),
  groups: either(text, list(either(text, groupMembers)), groupMembers),
  password: text,
  chpasswd: mapping(
    {
      expire: flag,
      users: list(
        byType(
          {
            'hash text': mapping({ 'name password': text }, { required: ['name', 'password'] }),
            RANDOM: mapping({ name: text }, { required: ['name'] }),
          },
          { defaultType: 'hash' },
        ),
      ),
      list: textOrTexts,
    },
    { deprecated: { list: 'users' } },
  ),
  ssh_pwauth: either(flag, usually('unchanged')),
  ssh_authorized_keys: list(strictText),
  'ssh_import_id ssh_key_console_blacklist ssh_fp_console_blacklist': textsOrOne,
  'disable_root ssh_deletekeys ssh_quiet_keygen allow_public_ssh_keys no_ssh_fingerprints': flag,
  'disable_root_opts authkey_hash': text,
  ssh_keys: mapping(
    Object.fromEntries(
      ['rsa', 'dsa', 'ecdsa', 'ed25519'].map((type) => [
        `${type}_private ${type}_public ${type}_certificate`,
        text,
      ]),
    ),
  ),
  ssh_genkeytypes: { ...list(usually('rsa dsa ecdsa ed25519')), toleratesOne: true },
  ssh_publish_hostkeys: mapping({ enabled: flag, blacklist: textsOrOne }),
  ssh: mapping({ emit_keys_to_console: flag }),
};

const FILES_AND_COMMANDS: Keys = {
  write_files: list(
    mapping(
      {
        'path content owner': strictText,
        permissions: mode,
        encoding: choice('b64 base64 gz gzip gz+b64 gz+base64 gzip+b64 gzip+base64 text/plain'),
        'append defer': flag,
        source: mapping({ uri: text, headers: mapOf(text) }, { required: ['uri'] }),
      },
      {
        required: ['path'],
        advice: { mode: 'Did you mean "permissions"?', group: 'Write "owner: USER:GROUP".' },
      },
    ),
  ),
  'runcmd bootcmd': list(either(strictText, texts, empty)),
  final_message: text,
  power_state: mapping(
    {
      mode: choice('poweroff reboot halt'),
      delay: either(number, textLike(/^(now|\+?\d+)$/, '"now" or a number of minutes')),
      message: text,
      timeout: number,
      condition: either(text, flag, anyList),
    },
    { required: ['mode'] },
  ),
  phone_home: mapping(
    {
      url: text,
      post: either(
        choice('all'),
        list(usually('pub_key_rsa pub_key_dsa pub_key_ecdsa pub_key_ed25519 instance_id hostname fqdn')),
      ),
      tries: number,
    },
    { required: ['url'] },
  ),
};

const packageName = either(text, texts);
const aptMirrors = list(
  mapping(
    { 'arches search': textsOrOne, 'uri keyid key keyserver': text, search_dns: flag },
    { required: ['arches'] },
  ),
);

const PACKAGES: Keys = {
  packages: { ...list(either(text, texts, mapping({ 'apt snap': list(packageName) }))), toleratesOne: true },
  'package_update package_upgrade package_reboot_if_required': flag,
  apt: mapping({
    'preserve_sources_list generate_mirrorlists': flag,
    'sources_list conf proxy http_proxy https_proxy ftp_proxy add_apt_repo_match': text,
    'primary security': aptMirrors,
    disable_suites: texts,
    debconf_selections: mapOf(text),
    // A list is the form of old releases, which cloud-init still converts.
    sources: either(mapOf(mapping({ 'source keyid key keyserver filename': text, append: flag })), anyList),
  }),
  apt_pipelining: either(number, flag, choice('os none unchanged')),
  apk_repos: mapping({
    preserve_repositories: flag,
    alpine_repo: either(
      mapping(
        { 'version base_url': text, 'community_enabled testing_enabled': flag },
        { required: ['version'] },
      ),
      empty,
    ),
    local_repo_base_url: text,
  }),
  yum_repo_dir: text,
  yum_repos: mapOf(
    mapping(
      { 'baseurl metalink mirrorlist': textOrTexts, name: text, enabled: flag },
      { required: ['baseurl metalink mirrorlist'], others: either(text, number, flag, texts) },
    ),
  ),
  zypper: mapping({
    repos: list(mapping({ 'id baseurl': text }, { required: ['id', 'baseurl'], others: anything })),
    config: anyMapping,
  }),
  snap: mapping({ assertions: either(texts, mapOf(text)), commands: either(list(command), mapOf(command)) }),
  drivers: mapping({
    nvidia: mapping({ 'license-accepted': flag, version: text }, { required: ['license-accepted'] }),
  }),
  ubuntu_pro: mapping({
    token: text,
    'enable enable_beta': texts,
    features: mapping({ disable_auto_attach: flag }),
    config: mapOf(either(text, number, flag, empty)),
  }),
  rh_subscription: mapping({
    'username password activation_key activation-key release_version service_level service-level': text,
    'rhsm_baseurl rhsm-baseurl server_hostname server-hostname': text,
    'add_pool add-pool enable_repo enable-repo disable_repo disable-repo': texts,
    'auto_attach auto-attach': flag,
    org: either(text, number),
  }),
  spacewalk: mapping({ 'server proxy activation_key': text }),
};

const size = either(number, textLike(/^(auto|[\d.]+[BKMGT])$/, 'a size such as 2G'));

const DISKS: Keys = {
  growpart: mapping({
    mode: choice('auto growpart gpart off false'),
    devices: textsOrOne,
    ignore_growroot_disabled: flag,
  }),
  resize_rootfs: either(flag, choice('noblock')),
  device_aliases: mapOf(text),
  disk_setup: mapOf(
    mapping({
      table_type: choice('mbr gpt'),
      layout: either(flag, choice('remove'), list(either(number, list(either(number, text))))),
      overwrite: strictFlag,
    }),
  ),
  fs_setup: list(
    mapping({
      'label filesystem device replace_fs': text,
      partition: either(number, usually('auto any none')),
      overwrite: strictFlag,
      'extra_opts cmd': textOrTexts,
    }),
  ),
  mounts: list(list(either(text, empty))),
  mount_default_fields: list(either(text, empty)),
  swap: mapping({ filename: text, 'size maxsize': size }),
  grub_dpkg: mapping({
    enabled: flag,
    'grub-pc/install_devices grub-efi/install_devices': text,
    'grub-pc/install_devices_empty': textOrFlag,
  }),
};

const SYSTEM: Keys = {
  'hostname fqdn timezone locale_configfile': text,
  'preserve_hostname prefer_fqdn_over_hostname create_hostname_file manage_resolv_conf disable_ec2_metadata':
    flag,
  manage_etc_hosts: either(flag, choice('localhost template')),
  locale: textOrFlag,
  keyboard: mapping({ 'layout model variant options': text }, { required: ['layout'] }),
  resolv_conf: mapping({ 'nameservers searchdomains sortlist': anyList, domain: text, options: anyMapping }),
  ntp: either(
    mapping({
      'pools servers peers allow': texts,
      ntp_client: text,
      enabled: flag,
      config: mapping({ 'confpath check_exe service_name template': text, packages: texts }),
    }),
    empty,
  ),
  ca_certs: mapping(
    { remove_defaults: strictFlag, trusted: textsOrOne },
    { deprecated: hyphenated('remove_defaults') },
  ),
  random_seed: mapping({
    'file data': text,
    encoding: choice('raw b64 base64 gz gzip'),
    command: texts,
    command_required: flag,
  }),
  // A list is the form of old releases, which cloud-init still converts.
  rsyslog: either(
    mapping({
      'config_dir config_filename check_exe': text,
      configs: list(either(text, mapping({ 'filename content': text }, { required: ['content'] }))),
      remotes: anyMapping,
      service_reload_command: textOrTexts,
      install_rsyslog: flag,
      packages: texts,
    }),
    anyList,
  ),
  byobu_by_default: choice(
    'enable disable user system enable-user disable-user enable-system disable-system',
  ),
  fan: mapping({ 'config config_path': text }, { required: ['config'] }),
  wireguard: either(
    mapping(
      { interfaces: list(mapping({ 'name config_path content': text })), readinessprobe: texts },
      { required: ['interfaces'] },
    ),
    empty,
  ),
  lxd: mapping({
    init: mapping({
      'network_address storage_create_device storage_pool trust_password': text,
      'network_port storage_create_loop': number,
      storage_backend: usually('dir zfs lvm btrfs'),
    }),
    bridge: mapping(
      {
        mode: choice('none existing new'),
        'name domain ipv4_address ipv4_dhcp_first ipv4_dhcp_last ipv6_address': text,
        'mtu ipv4_netmask ipv4_dhcp_leases ipv6_netmask': number,
        'ipv4_nat ipv6_nat': flag,
      },
      { required: ['mode'] },
    ),
    preseed: text,
  }),
  rpi: mapping(
    {
      interfaces: mapping(
        { 'spi i2c onewire': flag, serial: either(flag, mapOf(flag)) },
        { others: anything },
      ),
      enable_usb_gadget: flag,
    },
    { others: anything },
  ),
  autoinstall: mapping({ version: number }, { required: ['version'], others: anything }),
};

const ANSIBLE_RUN: Keys = {
  'playbook_name inventory connection private_key module_name module_path tags skip_tags sleep': text,
  'vault_id vault_password_file scp_extra_args sftp_extra_args': text,
  diff: flag,
};
const ansiblePull = mapping(
  {
    ...ANSIBLE_RUN,
    'url checkout timeout ssh_common_args': text,
    'accept_host_key clean full verify_commit': flag,
    playbook_names: texts,
  },
  { required: ['url', 'playbook_name playbook_names'] },
);

const AGENTS: Keys = {
  ansible: mapping({
    install_method: choice('distro pip'),
    'run_user ansible_config package_name': text,
    galaxy: mapping({ actions: list(texts) }, { required: ['actions'] }),
    pull: either(ansiblePull, list(ansiblePull)),
    setup_controller: mapping({
      repositories: list(mapping({ 'path source': text }, { required: ['path', 'source'] })),
      run_ansible: list(
        mapping(
          { ...ANSIBLE_RUN, playbook_dir: text, 'timeout background poll forks': number },
          { others: setting },
        ),
      ),
    }),
  }),
  chef: mapping({
    'server_url node_name environment validation_name validation_cert validation_key client_key': text,
    'config_path firstboot_path file_backup_path file_cache_path json_attribs pid_file log_level log_location':
      text,
    'encrypted_data_bag_secret ssl_verify_mode omnibus_url omnibus_version': text,
    'exec show_time force_install': flag,
    'directories run_list': textsOrOne,
    omnibus_url_retries: number,
    initial_attributes: anyMapping,
    install_type: choice('packages gems omnibus'),
    chef_license: usually('accept accept-silent accept-no-persist'),
  }),
  puppet: mapping({
    'version collection package_name aio_install_url conf_file ssl_dir csr_attributes_path': text,
    'install cleanup exec start_service': flag,
    install_type: choice('packages aio'),
    exec_args: textsOrOne,
    conf: mapping({ 'main server agent user': anyMapping, ca_cert: text }),
    csr_attributes: mapping({ 'custom_attributes extension_requests': anyMapping }),
  }),
  salt_minion: mapping({
    'pkg_name service_name config_dir pki_dir public_key private_key': text,
    'conf grains': anyMapping,
  }),
  mcollective: mapping({ conf: mapOf(setting) }),
  landscape: mapping({ client: mapOf(setting) }, { required: ['client'] }),
};

const logTarget = either(text, list(either(text, empty)), mapping({ 'output error': text }));

const CLOUD_INIT_ITSELF: Keys = {
  'cloud_init_modules cloud_config_modules cloud_final_modules': list(either(text, anyList)),
  'merge_how merge_type': either(
    text,
    list(
      mapping(
        {
          name: choice('list dict str'),
          settings: list(
            usually(
              'append prepend replace no_replace allow_delete recurse_dict recurse_list recurse_array recurse_str',
            ),
          ),
        },
        { required: ['name', 'settings'] },
      ),
    ),
  ),
  output: mapping({ 'all init config final': logTarget }),
  reporting: mapOf(
    either(
      byType({
        log: mapping({ level: usually('DEBUG INFO WARN ERROR FATAL') }),
        print: mapping({}),
        webhook: mapping(
          { 'endpoint consumer_key consumer_secret token_key token_secret': text, 'timeout retries': number },
          { required: ['endpoint'] },
        ),
        hyperv: mapping({ kvp_file_path: text, event_types: texts }),
      }),
      empty,
    ),
  ),
  updates: mapping({
    network: mapping(
      { when: list(choice('boot boot-new-instance boot-legacy hotplug')) },
      { required: ['when'] },
    ),
  }),
  vendor_data: mapping({
    enabled: flag,
    prefix: either(text, list(either(text, number))),
    disabled_handlers: texts,
  }),
  'launch-index': number,
  'system_info datasource': anyMapping,
  'migrate manual_cache_clean': flag,
  'version unverified_modules def_log_file syslog_fix_perms': anything,
};

export const CLOUD_CONFIG = mapping(
  { ...LOGIN, ...FILES_AND_COMMANDS, ...PACKAGES, ...DISKS, ...SYSTEM, ...AGENTS, ...CLOUD_INIT_ITSELF },
  {
    deprecated: {
      ...hyphenated('ca_certs grub_dpkg'),
      apt_update: 'package_update',
      apt_upgrade: 'package_upgrade',
      apt_reboot_if_required: 'package_reboot_if_required',
      ubuntu_advantage: 'ubuntu_pro',
      system_info: '',
    },
    advice: {
      'network ethernets':
        'Network settings have no effect in user or vendor data. Give them as network data.',
      'name sudo shell passwd lock_passwd hashed_passwd plain_text_passwd':
        'Move it into an entry of "users".',
      'path content permissions': 'Move it into an entry of "write_files".',
      'instance-id local-hostname': 'Give it as meta data.',
      'apt_sources apt_mirror apt_proxy apt_preserve_sources_list':
        'Current releases have these settings under "apt".',
    },
  },
);
