import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorCode } from '../common/errors';
import { defineRule, FileLocation, finding, RuleFinding } from '../common/finding';
import { readText } from '../hcl/decode';
import { HclError } from '../hcl/error';
import { parseHcl, parseJson } from '../hcl/parse';
import { Expression } from '../hcl/syntax';

const UNREADABLE = defineRule({
  id: 'tfvars-unreadable',
  severity: 'error',
  summary: 'A variables file is missing or cannot be opened.',
});

const SYNTAX = defineRule({
  id: 'tfvars-syntax',
  severity: 'error',
  summary:
    'A variables file is not valid HCL or JSON, is not UTF-8, or is beyond the limits of size or nesting.',
});

/** One place that gives a variable a value. */
export type Assignment = FileAssignment | TextAssignment;

export interface FileAssignment {
  readonly name: string;
  readonly location: FileLocation;
  readonly expression: Expression;
  /** The expression as it is written, unless the file is JSON. */
  readonly hcl?: string;
}

/** From the environment or a flag. The variable's type decides whether the text is an expression. */
export interface TextAssignment {
  readonly name: string;
  readonly origin: string;
  readonly text: string;
  readonly location?: undefined;
}

export interface VariableFile {
  readonly assignments: FileAssignment[];
  readonly named: Map<string, FileAssignment>;
  /** Why it could not be read. */
  readonly fault?: RuleFinding;
}

/** Reads each file once, however many stacks use it. */
export class VariableFiles {
  private readonly files = new Map<string, VariableFile>();

  read(file: string): VariableFile {
    const absolute = path.resolve(file);
    if (!this.files.has(absolute)) {
      const { assignments, fault } = readVariableFile(absolute);
      this.files.set(absolute, {
        assignments,
        fault,
        named: new Map(assignments.map((each) => [each.name, each])),
      });
    }
    return this.files.get(absolute)!;
  }

  assignments(files: string[]): FileAssignment[] {
    return files.flatMap((file) => this.read(file).assignments);
  }

  strongest(files: string[], name: string): FileAssignment | undefined {
    return files.flatMap((file) => this.read(file).named.get(name) ?? []).at(-1);
  }

  faults(files: string[]): RuleFinding[] {
    return files.flatMap((file) => this.read(file).fault ?? []);
  }
}

function readVariableFile(file: string): Omit<VariableFile, 'named'> {
  const unreadable = (message: string, remedy: string) => ({
    assignments: [],
    fault: finding(UNREADABLE, { location: { file }, message, remedy }),
  });
  try {
    if (!fs.statSync(file).isFile()) return unreadable('This is not a regular file.', 'Rename or remove it.');
    return { assignments: (file.endsWith('.json') ? jsonAssignments : hclAssignments)(file, readText(file)) };
  } catch (error) {
    if (error instanceof HclError) {
      const { problem: message, remedy, line, column } = error;
      return {
        assignments: [],
        fault: finding(SYNTAX, { location: { file, line, column }, message, remedy }),
      };
    }
    const code = errorCode(error);
    if (!code) throw error;
    return code === 'ENOENT'
      ? unreadable(
          'The file does not exist.',
          'Create it, or correct its path, which starts at the folder of cdktf.json.',
        )
      : unreadable(`The file cannot be read (${code}).`, 'Make it readable for this user.');
  }
}

function hclAssignments(file: string, text: string): FileAssignment[] {
  const { attributes, blocks } = parseHcl(text);
  if (blocks[0]) {
    const remedy =
      blocks[0].type === 'variable'
        ? 'Declare variables in the app, and write only name = value here.'
        : 'Put = before the brace: name = { ... }.';
    throw new HclError('A variables file cannot hold a block.', remedy, blocks[0].line);
  }
  return attributes.map(({ name, line, value }) => ({
    name,
    location: { file, line },
    expression: value,
    hcl: text.slice(value.start, value.end),
  }));
}

function jsonAssignments(file: string, text: string): FileAssignment[] {
  const root = parseJson(text);
  if (root.kind !== 'object')
    throw new HclError('The file holds no JSON object.', 'Write { "name": value }.', root.line);
  const assignments = new Map<string, FileAssignment>();
  for (const { key, value } of root.entries) {
    const name = (key as { value: string }).value;
    const earlier = assignments.get(name)?.location.line;
    if (earlier)
      throw new HclError(`"${name}" is already set on line ${earlier}.`, 'Keep one of the two.', key.line);
    if (name !== '//') assignments.set(name, { name, location: { file, line: key.line }, expression: value });
  }
  return [...assignments.values()];
}

/** Each variable's assignments, in the given order. */
export function byName<Item extends Assignment>(assignments: Item[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const assignment of assignments) {
    if (!groups.has(assignment.name)) groups.set(assignment.name, []);
    groups.get(assignment.name)!.push(assignment);
  }
  return groups;
}
