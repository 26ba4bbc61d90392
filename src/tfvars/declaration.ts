/** A `variable` block, as plain data. */
export interface Declaration {
  /** The name that Terraform knows. */
  readonly name: string;
  readonly type?: string;
  readonly required: boolean;
  /** Also absent where it is not required, if the default is a secret. */
  readonly default?: unknown;
  /** The default as the app gave it, before cdktf renamed its keys. Known at synth only. */
  readonly writtenDefault?: unknown;
  readonly nullable: boolean;
  /** Never printed, and not delivered unasked. */
  readonly sensitive: boolean;
  readonly validations: Validation[];
}

/** Both are templates in Terraform's JSON syntax, and the condition may be a plain boolean. */
export interface Validation {
  readonly condition: unknown;
  readonly error_message?: string;
}

/** A `variable` block in Terraform's JSON syntax. */
export interface VariableBlock {
  readonly type?: string;
  readonly default?: unknown;
  readonly nullable?: boolean;
  readonly sensitive?: boolean;
  readonly ephemeral?: boolean;
  readonly validation?: Validation | Validation[];
}

export function isSensitive(block: VariableBlock): boolean {
  return Boolean(block.sensitive || block.ephemeral);
}

export function declare(name: string, block: VariableBlock, sensitive = isSensitive(block)): Declaration {
  return {
    name,
    type: block.type,
    required: block.default === undefined,
    default: block.default,
    nullable: block.nullable !== false,
    sensitive,
    validations: [block.validation ?? []].flat(),
  };
}

/** What a `TfvarsAspect` does for one stack. */
export interface StackVariables {
  readonly name: string;
  readonly folder: string;
  /** The app's working directory, where the variables files are. */
  readonly projectFolder: string;
  /** The files that the aspect's options name, weakest first. */
  readonly files: string[];
  readonly deliverSensitive: boolean;
  readonly declarations: Declaration[];
  /** What any stack of the app declares, since the cdktf CLI passes the same files to all. */
  readonly namesInApp: string[];
}
