import { HclError, NotEvaluable } from './error';
import { MAX_WORK } from './limits';
import { calculate, converted, fail, index, need, splat } from './operators';
import { Expression, ExpressionOf, Loop, Step } from './syntax';
import { ANY, BOOL, isMapping, isSequence, NUMBER, STRING } from './types';
import { unify } from './unify';
import {
  boolValue,
  Decimal,
  equalValues,
  fromPlain,
  membersOf,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  Value,
} from './value';

/** What an expression can reach beyond itself. Arguments come unevaluated, for the sake of `can` and `try`. */
export interface Environment {
  /** The value of `root.attribute`, such as `var.name`. */
  lookUp(root: string, attribute: string | undefined, line: number): Value;
  call(name: string, args: Array<() => Value>, line: number): Value;
}

/** A variables file can reach nothing. */
const CONSTANTS_ONLY: Environment = {
  lookUp(_root, _attribute, line) {
    throw new HclError(
      'A value cannot hold a bare word or a reference.',
      'Put text in double quotes, and write a literal ${ as $${.',
      line,
    );
  },
  call(_name, _args, line) {
    throw new HclError(
      'A value cannot call a function.',
      'Write the result here, or compute it in the app.',
      line,
    );
  },
};

/** Throws an `HclError` where Terraform would fail, and `NotEvaluable` beyond our limits. */
export function evaluate(expression: Expression, environment = CONSTANTS_ONLY): Value {
  const evaluator = new Evaluator(environment, MAX_WORK + 2 * (expression.end - expression.start));
  return evaluator.charged(evaluator.value(expression, undefined));
}

/** Runs `compute`, and returns the error if Terraform would fail too. */
export function attempt(compute: () => Value): Value | HclError {
  try {
    return compute();
  } catch (error) {
    if (error instanceof HclError) return error;
    throw error;
  }
}

/** The names that `for` has bound, innermost first. */
type Scope = { name: string | undefined; value?: Value; outer: Scope } | undefined;

class Evaluator {
  constructor(
    private readonly environment: Environment,
    private workLeft: number,
  ) {}

  value(node: Expression, scope: Scope): Value {
    this.spend(1);
    switch (node.kind) {
      case 'literal':
        return this.charged(fromPlain(node.value));
      case 'number':
        return numberValue(node.digits);
      case 'reference':
        return bound(node.name, scope) ?? this.environment.lookUp(node.name, undefined, node.line);
      case 'group':
        return this.value(node.inner, scope);
      case 'tuple':
        return tupleValue(node.items.map((item) => this.value(item, scope)));
      case 'object':
        return this.object(node, scope);
      case 'template':
        return stringValue(
          node.parts.map((part) => this.text(part, scope, 'A value in a template')).join(''),
        );
      case 'templateFor':
        return stringValue(
          this.iterations(node, scope)
            .map((inner) => this.text(node.value, inner, 'A value in a template'))
            .join(''),
        );
      case 'unary': {
        const operand = this.value(node.operand, scope);
        return node.operator === '!'
          ? boolValue(!need(operand, BOOL, 'The operand of !', node))
          : numberValue((need(operand, NUMBER, 'The operand of -', node) as Decimal).negated());
      }
      case 'operation':
        return this.operation(node, scope);
      case 'conditional':
        return this.conditional(node, scope);
      case 'traversal':
        return this.traversal(node, scope);
      case 'for':
        return this.comprehension(node, scope);
      case 'call': {
        const args = node.args.map((argument) => () => this.charged(this.value(argument, scope)));
        const expanded = node.expandsLast
          ? membersOf(args.pop()!()).map(
              ([, item]) =>
                () =>
                  item,
            )
          : [];
        return this.environment.call(node.name, [...args, ...expanded], node.line);
      }
    }
  }

  /** Pays for walking a value. */
  charged(value: Value): Value {
    this.spend(value.size);
    return value;
  }

  private spend(work: number): void {
    this.workLeft -= work;
    if (this.workLeft < 0)
      throw new NotEvaluable(`it takes more than the limit of ${MAX_WORK.toLocaleString('en')} steps`);
  }

  private text(node: Expression, scope: Scope, role: string): string {
    return need(this.charged(this.value(node, scope)), STRING, role, node) as string;
  }

  private holds(node: Expression, scope: Scope): boolean {
    return need(this.value(node, scope), BOOL, 'A condition', node) as boolean;
  }

  private object({ entries, refusesRepeats }: ExpressionOf<'object'>, scope: Scope): Value {
    const members = new Map<string, Value>();
    for (const { key, value } of entries) {
      const name = this.text(key, scope, 'A key');
      if (refusesRepeats && members.has(name)) {
        throw new HclError('An object has this key twice.', 'Keep one of the two.', key.line);
      }
      members.set(name, this.value(value, scope));
    }
    return objectValue(members);
  }

  private operation(node: ExpressionOf<'operation'>, scope: Scope): Value {
    const kind = node.rest[0]!.operator;
    if (kind === '&&' || kind === '||') return this.logic(node, kind === '||', scope);
    return node.rest.reduce(
      (left, { operator, operand }) => {
        const right = this.value(operand, scope);
        if (operator === '==' || operator === '!=') {
          return boolValue(equalValues(this.charged(left), this.charged(right)) === (operator === '=='));
        }
        const numberOf = (side: Value) => need(side, NUMBER, `An operand of ${operator}`, operand) as Decimal;
        return (
          calculate(operator as '+', numberOf(left), numberOf(right)) ??
          fail('The result is not a number.', node)
        );
      },
      this.value(node.first, scope),
    );
  }

  /** As in Terraform 1.12 and later, an operand that decides the result hides failures in the others. */
  private logic(node: ExpressionOf<'operation'>, decisive: boolean, scope: Scope): Value {
    const failures: Error[] = [];
    for (const operand of [node.first, ...node.rest.map((link) => link.operand)]) {
      const outcome = this.tolerating(() => boolValue(this.holds(operand, scope)));
      if (outcome instanceof Error) failures.push(outcome);
      else if (outcome.data === decisive) return outcome;
    }
    // An operand that we cannot evaluate may be the one that decides.
    if (failures.length > 0) throw failures.find((failure) => failure instanceof NotEvaluable) ?? failures[0];
    return boolValue(!decisive);
  }

  /** For a part on which the result may not depend. */
  private tolerating(compute: () => Value): Value | HclError | NotEvaluable {
    try {
      return compute();
    } catch (error) {
      if (!(error instanceof HclError || error instanceof NotEvaluable)) throw error;
      // Making an error costs about this many steps.
      this.spend(50);
      return error;
    }
  }

  /** The branch that is not taken may fail, but its type still counts. */
  private conditional(node: ExpressionOf<'conditional'>, scope: Scope): Value {
    const holds = this.holds(node.condition, scope);
    const taken = holds ? node.whenTrue : node.whenFalse;
    const other = holds ? node.whenFalse : node.whenTrue;
    const result = this.charged(this.value(taken, scope));
    const unused = this.tolerating(() => this.charged(this.value(other, scope)));
    const otherType = unused instanceof Error ? (other.kind === 'template' ? STRING : ANY) : unused.type;
    if (otherType.kind === 'any') return result;
    const type = result.type.kind === 'any' ? otherType : unify([result.type, otherType]);
    const role = 'The result of the conditional';
    return type
      ? converted(result, type, role, node)
      : fail('The branches of the conditional have no common type.', node);
  }

  private traversal(node: ExpressionOf<'traversal'>, scope: Scope): Value {
    const { source, steps } = node;
    if (source.kind === 'reference' && steps[0]?.kind === 'attribute' && !bound(source.name, scope)) {
      return this.follow(
        this.environment.lookUp(source.name, steps[0].name, node.line),
        steps.slice(1),
        node,
        scope,
      );
    }
    return this.follow(this.value(source, scope), steps, node, scope);
  }

  private follow(start: Value, steps: Step[], node: Expression, scope: Scope): Value {
    this.spend(1 + steps.length);
    return steps.reduce((value, step) => {
      if (step.kind === 'splat')
        return splat(value, (item) => this.follow(item, step.each, node, scope), node);
      if (step.kind === 'index') return index(value, this.value(step.key, scope), node);
      const member = value.data instanceof Map ? value.data.get(step.name) : undefined;
      return member ?? fail('The value has no attribute of that name.', node);
    }, start);
  }

  private iterations(node: Loop & Expression, outer: Scope): Scope[] {
    const collection = this.value(node.collection, outer);
    if (collection.data === null || !(isSequence(collection.type) || isMapping(collection.type))) {
      fail('A for needs a list, a set or a map.', node);
    }
    return membersOf(collection).map(([key, value]) => {
      const keyValue = collection.type.kind === 'set' ? value : fromPlain(key);
      return { name: node.valueName, value, outer: { name: node.keyName, value: keyValue, outer } };
    });
  }

  /** Terraform finds a fault in a filter even where there are no items, unless it takes an item to show. */
  private tryFilter({ keyName, valueName }: Loop, filter: Expression, outer: Scope): void {
    try {
      this.holds(filter, { name: valueName, outer: { name: keyName, outer } });
    } catch (error) {
      if (!(error instanceof NotEvaluable)) throw error;
    }
  }

  private comprehension(node: ExpressionOf<'for'>, outer: Scope): Value {
    const all = this.iterations(node, outer);
    if (all.length === 0 && node.filter) this.tryFilter(node, node.filter, outer);
    const scopes = all.filter((scope) => !node.filter || this.holds(node.filter, scope));
    if (!node.key) return tupleValue(scopes.map((scope) => this.value(node.value, scope)));
    const groups = new Map<string, Value[]>();
    for (const scope of scopes) {
      const key = this.text(node.key, scope, 'A key');
      if (!groups.has(key)) groups.set(key, []);
      else if (!node.grouped)
        throw new HclError(
          'The for makes one key twice.',
          'Put ... after the value to group by key.',
          node.line,
        );
      groups.get(key)!.push(this.value(node.value, scope));
    }
    return objectValue(
      new Map([...groups].map(([key, items]) => [key, node.grouped ? tupleValue(items) : items[0]!])),
    );
  }
}

function bound(name: string, scope: Scope): Value | undefined {
  if (scope?.name !== name) return scope && bound(name, scope.outer);
  if (!scope.value) throw new NotEvaluable('there is no item');
  return scope.value;
}
