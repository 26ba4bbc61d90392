/** How much a finding matters. */
export enum Severity {
  /** Fails the synth. */
  ERROR = 'error',
  /** Is shown, and the synth goes on. */
  WARNING = 'warning',
  /** Is shown as a note. */
  INFO = 'info',
  /** The rule cannot be decided at synth. This is neither a pass nor an error, and cannot be overridden. */
  UNKNOWN = 'unknown',
}

/** Something that a check found at synth. */
export interface Finding {
  /** The rule's stable id, as listed in docs/rules.md. */
  readonly ruleId: string;
  /** The severity, after overrides. */
  readonly severity: Severity;
  /** `file:line` where the finding is about a file, and otherwise the construct's path. */
  readonly location: string;
  /** The construct whose suppressions and overrides apply. Empty for the App. */
  readonly constructPath: string;
  /** What is wrong. */
  readonly message: string;
  /** How to mend it. */
  readonly remedy: string;
  /**
   * The file that it is about.
   * @default - it is about a construct
   */
  readonly file?: string;
  /**
   * The line in that file, from 1.
   * @default - no particular line
   */
  readonly line?: number;
  /**
   * The variable, provider or other name that it is about. A suppression can single it out.
   * @default - none
   */
  readonly subject?: string;
  /**
   * Why it is suppressed. A suppressed finding is not shown and fails nothing.
   * @default - it is not suppressed
   */
  readonly suppressionReason?: string;
}

/** A finding of a rule of your own. */
export interface FindingOptions {
  /** What is wrong. */
  readonly message: string;
  /** How to mend it. */
  readonly remedy: string;
  /**
   * How much it matters, before overrides.
   * @default Severity.ERROR
   */
  readonly severity?: Severity;
  /**
   * The file that it is about, absolute or relative to the working directory.
   * @default - it is about the construct
   */
  readonly file?: string;
  /**
   * The line in that file, from 1.
   * @default - no particular line
   */
  readonly line?: number;
  /**
   * A name by which a suppression can single it out.
   * @default - none
   */
  readonly subject?: string;
}

/** Options that every aspect takes. */
export interface CheckingAspectOptions {
  /**
   * Severities by rule id, for the aspect's scope.
   * @default - each rule's own
   */
  readonly severities?: Record<string, Severity>;
}

/** Narrows a suppression. */
export interface SuppressionOptions {
  /**
   * Suppresses only findings with this subject, such as one variable or one provider.
   * @default - every finding of the rule
   */
  readonly subject?: string;
}
