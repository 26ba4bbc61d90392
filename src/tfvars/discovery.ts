import * as fs from 'node:fs';
import * as path from 'node:path';
import { closestMatch } from '../common/did-you-mean';
import { expandHome } from '../common/expand-home';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { compareBytes } from '../hcl/value';
import { DELIVERED_VARIABLES_FILE } from './delivered-file';

const NEAR_MISS = defineRule({
  id: 'tfvars-file-name',
  severity: 'warning',
  summary:
    'A name such as `prod.auto.tfvar` comes close to one that Terraform loads, so the file is ignored.',
});

const DEFAULT_NAMES = ['terraform.tfvars', 'terraform.tfvars.json'];
const AUTO_ENDINGS = ['.auto.tfvars', '.auto.tfvars.json'];
const SAMPLE = /(^|[._-])(examples?|samples?|template|dist)[._-]/i;

/** The variables files of one folder, as absolute paths. Every list has the weakest first. */
export class Folder {
  private readonly names: string[];

  constructor(private readonly folder: string) {
    this.names = fs.existsSync(folder) ? fs.readdirSync(folder).sort(compareBytes) : [];
  }

  /** What Terraform would load here, given `named` as `-var-file`. */
  terraformOrder(named: string[] = []): string[] {
    const loaded = [...this.defaults(), ...this.names.filter(isAutoName), ...named.map(expandHome)].map(
      (name) => this.absolute(name),
    );
    return loaded.filter((file, index) => loaded.lastIndexOf(file) === index);
  }

  /**
   * What the cdktf CLI passes as `-var-file`. It takes one ending after the other from an unsorted glob,
   * which skips hidden files and yields the rest backwards.
   */
  cdktfOrder(): string[] {
    const globbed = AUTO_ENDINGS.flatMap((ending) =>
      this.names.filter((name) => name.endsWith(ending) && !name.startsWith('.')).reverse(),
    );
    return [...this.defaults(), ...globbed].map((name) => this.absolute(name));
  }

  /** In a stack's folder, the files that Terraform loads before and after the delivered one. */
  aroundDelivered(): [before: string[], after: string[]] {
    const side = (file: string) => {
      const name = path.basename(file);
      return isAutoName(name) ? compareBytes(name, DELIVERED_VARIABLES_FILE) : -1;
    };
    const files = this.terraformOrder();
    return [files.filter((file) => side(file) < 0), files.filter((file) => side(file) > 0)];
  }

  nearMisses(named: string[]): RuleFinding[] {
    const loaded = this.terraformOrder(named);
    return this.names.flatMap((name) => {
      const file = this.absolute(name);
      const meant = loaded.includes(file) ? undefined : intendedName(name);
      if (!meant) return [];
      const message = 'Terraform does not load a file of this name.';
      const remedy = this.names.includes(meant) ? `Move its values to ${meant}.` : `Rename it to ${meant}.`;
      return finding(NEAR_MISS, { location: { file }, subject: name, message, remedy });
    });
  }

  /** The variables files here that are neither loaded by their names, nor `named`, nor samples or near misses. */
  unloaded(named: string[]): string[] {
    const loaded = this.terraformOrder(named);
    return this.names
      .filter((name) => /\.tfvars(\.json)?$/.test(name) && !SAMPLE.test(name) && !intendedName(name))
      .map((name) => this.absolute(name))
      .filter((file) => !loaded.includes(file));
  }

  private defaults(): string[] {
    return DEFAULT_NAMES.filter((name) => this.names.includes(name));
  }

  private absolute(name: string): string {
    return path.resolve(this.folder, name);
  }
}

function isAutoName(name: string): boolean {
  return AUTO_ENDINGS.some((ending) => name.endsWith(ending));
}

/** `prod.tfvars` is meant for `--var-file`, and `terraform.tfvars.example` or `.bak` for nothing. */
function intendedName(name: string): string | undefined {
  if (/[~#]$|\.(bak|swp|[jt]s|py|go)$/.test(name)) return undefined;
  const parts = /^(.*?)(\.json?|\.jsn)?(?:\.txt|\.hcl)?$/i.exec(
    name.trim().replace(/\.(tfvars)\.(auto)\b/i, '.$2.$1'),
  );
  const [, stem = '', json] = parts ?? [];
  const [, start = '', ending = ''] = /^(.*?)[._-]((?:tf[._-])?[a-z]+)$/i.exec(stem) ?? [];
  if (!closestMatch(ending, ['tfvars']) && !stem.endsWith('.vars')) return undefined;
  const suffix = json ? '.tfvars.json' : '.tfvars';
  if (start.length <= 10 && closestMatch(start, ['terraform'])) return `terraform${suffix}`;
  const auto = /^(?:(.*)[._-])?(auto|atuo|auot|aut)$/i.exec(start);
  return auto ? `${auto[1] || 'values'}.auto${suffix}` : undefined;
}
