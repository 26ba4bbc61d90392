/**
 * In a text, each part that only Terraform knows is a stand-in, the same one for the same expression. So the
 * known parts around it can still be checked, and two texts can be compared.
 */
export const STAND_IN = /\0(\d+)\0/g;

/** Whether a text has no part that only Terraform knows. */
export function isKnown(text: string): boolean {
  return !text.includes('\0');
}

/** The expressions of an app that cannot be evaluated at synth. */
export class Unknowns {
  private readonly expressions: string[] = [];
  private readonly standIns = new Map<string, string>();

  /** `place` tells apart where one expression has different values, such as two stacks. */
  standIn(expression: string, place: string): string {
    const key = `${place}\n${expression}`;
    if (!this.standIns.has(key)) this.standIns.set(key, `\0${this.expressions.push(expression) - 1}\0`);
    return this.standIns.get(key)!;
  }

  /** A text with its expressions put back. */
  show(text: string): string {
    return text.replace(STAND_IN, (_, index) => `\${${this.expressions[Number(index)]}}`);
  }
}
