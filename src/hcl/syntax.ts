/** Where a piece of syntax stands. `start` and `end` index the parsed text; lines count from 1. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly line: number;
}

export interface Body {
  /** In the order of the text. No name occurs twice. */
  readonly attributes: Attribute[];
  readonly blocks: Block[];
}

export interface Attribute extends Span {
  readonly name: string;
  readonly value: Expression;
}

/** Spans from the block's type to its closing brace. */
export interface Block extends Span, Body {
  readonly type: string;
  readonly labels: string[];
}

export type Expression = Span &
  (
    | { kind: 'literal'; value: string | boolean | null }
    | { kind: 'number'; digits: string }
    | { kind: 'reference'; name: string }
    | { kind: 'tuple'; items: Expression[] }
    /** A key that is a bare word has become a literal. JSON refuses a repeated key, and HCL keeps the last. */
    | { kind: 'object'; entries: Array<{ key: Expression; value: Expression }>; refusesRepeats?: boolean }
    /** An expression in parentheses, or a string that holds one interpolation and nothing else. */
    | { kind: 'group'; inner: Expression }
    | { kind: 'template'; parts: Expression[] }
    | { kind: 'call'; name: string; args: Expression[]; expandsLast: boolean }
    | { kind: 'unary'; operator: '-' | '!'; operand: Expression }
    /** Operators of one precedence, applied from the left. Flat, so that a long sum needs no deep stack. */
    | { kind: 'operation'; first: Expression; rest: Operand[] }
    | { kind: 'conditional'; condition: Expression; whenTrue: Expression; whenFalse: Expression }
    | { kind: 'traversal'; source: Expression; steps: Step[] }
    | ({ kind: 'for'; key?: Expression; value: Expression; grouped: boolean; filter?: Expression } & Loop)
    | ({ kind: 'templateFor'; value: Expression } & Loop)
  );

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

export type Operator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

export interface Operand {
  readonly operator: Operator;
  readonly operand: Expression;
}

export type Step =
  { kind: 'attribute'; name: string } | { kind: 'index'; key: Expression } | { kind: 'splat'; each: Step[] };

export interface Loop {
  readonly keyName?: string;
  readonly valueName: string;
  readonly collection: Expression;
}
