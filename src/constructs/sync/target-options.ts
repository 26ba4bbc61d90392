/** An SSH server, and the way to log in to it. Every value may be a token. */
export interface SshHostOptions {
  /** A host name, an address, or an alias from ssh_config. */
  readonly host: string;

  /**
   * The SSH server's port.
   *
   * @default - what ssh_config says, or 22
   */
  readonly port?: number;

  /**
   * The user to log in as.
   *
   * @default - what ssh_config says, or the local user's name
   */
  readonly user?: string;

  /**
   * The name of an environment variable that holds the private key when Terraform runs.
   *
   * @default - the agent and the keys that ssh_config names
   */
  readonly privateKeyEnv?: string;

  /**
   * A private key's file: absolute, under `~/`, or relative to the working directory.
   *
   * @default - the agent and the keys that ssh_config names
   */
  readonly privateKeyPath?: string;

  /**
   * The private key as a token, such as a variable. Only an ephemeral one stays out of a saved plan.
   *
   * @default - the agent and the keys that ssh_config names
   */
  readonly privateKey?: string;

  /**
   * The host's public key, as in `ssh-ed25519 AAAA…`. Several go on separate lines.
   *
   * @default - known_hosts counts, and a new host is remembered at first use
   */
  readonly hostKey?: string;

  /**
   * Identifies the machine, such as a VM's id. A new value syncs again, and allows a new host key.
   *
   * @default - the address identifies the machine
   */
  readonly hostId?: string;
}

/** Options that every target has. */
export interface TargetOptions {
  /**
   * Works as root, through a `sudo` that needs no password. Hooks run as root too.
   *
   * @default false
   */
  readonly sudo?: boolean;

  /**
   * The folder on the host for manifests and saved copies. It must lie outside the destination.
   *
   * @default - `~/.local/state/cdktf-groundwork`
   */
  readonly stateDirectory?: string;
}

/** Options of `Target.ssh`. */
export interface SshTargetOptions extends SshHostOptions, TargetOptions {
  /**
   * The name of an environment variable that holds the password when Terraform runs.
   * A password goes only to a pinned or known host.
   *
   * @default - no password
   */
  readonly passwordEnv?: string;

  /**
   * The password as a token, such as a variable. Only an ephemeral one stays out of a saved plan.
   *
   * @default - no password
   */
  readonly password?: string;

  /**
   * A host to connect through. Without a key of its own, it is offered the target's.
   *
   * @default - what ssh_config says
   */
  readonly jumpHost?: SshHostOptions;

  /**
   * An ssh_config file: absolute, under `~/`, or relative to the working directory.
   *
   * @default - the user's and the system's own
   */
  readonly configFile?: string;

  /**
   * How long to wait for a host that does not answer yet, and for cloud-init.
   *
   * @default 300
   */
  readonly waitSeconds?: number;

  /**
   * Waits, within `waitSeconds`, until cloud-init has finished on the host, and fails with its error.
   *
   * @default false
   */
  readonly waitForCloudInit?: boolean;
}
