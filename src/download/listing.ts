const MOST_SHOWN = 20;

/** Names for an error message. It keeps the first few, and counts the rest. */
export class Listing {
  count = 0;

  private readonly shown: string[] = [];

  constructor(names: Iterable<string> = []) {
    for (const name of names) this.add(name);
  }

  add(name: string): void {
    this.count++;
    if (this.shown.length < MOST_SHOWN) this.shown.push(name);
  }

  toString(): string {
    const hidden = this.count - this.shown.length;
    return (this.shown.join(', ') || 'none') + (hidden > 0 ? ` and ${hidden} more` : '');
  }
}
