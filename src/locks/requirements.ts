/** Collects the providers that a module and the modules below it require. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { LONG_TEXTS_FILE } from '../common/long-texts-file';
import { errorCode, errorMessage } from '../common/errors';
import { displayPath } from '../common/finding';
import { readText } from '../hcl/decode';
import { HclError } from '../hcl/error';
import { literalValue } from '../hcl/literal';
import { parseHcl, parseJson } from '../hcl/parse';
import { Engine } from './address';
import {
  Declarations,
  declarationsOfHcl,
  declarationsOfJson,
  impliedSource,
  testModulesOfHcl,
  testModulesOfJson,
} from './declarations';

export interface Requirement {
  /** As written, so a source without a host suits both engines. */
  readonly source: string;
  /** May be empty. */
  readonly constraint: string;
}

export interface ModuleCall {
  readonly source: string;
  readonly version?: string;
}

export interface Requirements {
  readonly providers: Requirement[];
  /** Modules that have to be fetched before their providers are known. */
  readonly remoteModules: ModuleCall[];
  /** Modules that could not be read, by their path of names, such as `network.subnets`. */
  readonly unreadModules: Array<{ name: string; reason: string }>;
}

const CONFIGURATION_FILE = /^([^.#].*)\.(tf|tofu)(\.json)?$/;
const TEST_FILE = /^([^.#].*)\.(tf|tofu)(test\.(?:hcl|json))$/;
/** Where `init` looks for tests, unless it is given `-test-directory`. */
const TEST_FOLDERS = ['.', 'tests'];
const SYNTHESIZED_FILES = ['cdk.tf', 'cdk.tf.json', LONG_TEXTS_FILE];
const LOCAL_SOURCE = /^\.\.?[\\/]/;

/** `config` stands in for the file that synth wrote. Other files in the folder count too. */
export function stackRequirements(folder: string, config: unknown, engine: Engine): Requirements {
  return new Collector(engine, new Map()).collect(folder, '', declarationsOfJson(config));
}

/** `fetched` gives the folder of each module that the engine has fetched, by its path of names. */
export function fetchedRequirements(
  name: string,
  fetched: Map<string, string>,
  engine: Engine,
): Requirements {
  return new Collector(engine, fetched).collect(fetched.get(name)!, name);
}

class Collector {
  private readonly providers = new Map<string, Requirement>();
  private readonly remoteModules: ModuleCall[] = [];
  private readonly unreadModules: Requirements['unreadModules'] = [];
  private readonly visited = new Set<string>();

  constructor(
    private readonly engine: Engine,
    private readonly fetched: Map<string, string>,
  ) {}

  collect(folder: string, name: string, synthesized?: Declarations): Requirements {
    this.addModule(folder, name, synthesized);
    if (synthesized) this.addTestModules(folder);
    const { remoteModules, unreadModules } = this;
    return { providers: [...this.providers.values()], remoteModules, unreadModules };
  }

  private addModule(folder: string, name: string, synthesized?: Declarations): void {
    const realFolder = this.attempt(name, folder, () => fs.realpathSync(folder));
    if (!realFolder || this.visited.has(realFolder)) return;
    this.visited.add(realFolder);

    const files = (this.attempt(name, folder, () => this.configurationFiles(folder)) ?? [])
      .filter((file) => !(synthesized && SYNTHESIZED_FILES.includes(file)))
      .map((file) => path.join(folder, file))
      .flatMap((file) => this.attempt(name, file, () => readDeclarations(file)) ?? []);
    if (synthesized) files.unshift(synthesized);
    this.addProviders(files);

    const calls = new Map<string, Partial<ModuleCall>>();
    for (const { name: child, source, version } of files.flatMap(({ modules }) => modules)) {
      const overridden = calls.get(child);
      calls.set(child, { source: source ?? overridden?.source, version: version ?? overridden?.version });
    }
    for (const [child, call] of calls) this.addCall(folder, name ? `${name}.${child}` : child, call);
  }

  /** `init` installs the providers of the modules that a stack's tests load. */
  private addTestModules(stackFolder: string): void {
    for (const folder of TEST_FOLDERS.map((name) => path.join(stackFolder, name))) {
      if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      for (const name of this.attempt('tests', folder, () => this.filesRead(folder, TEST_FILE)) ?? []) {
        const file = path.join(folder, name);
        const calls = this.attempt(name, file, () => readTestModules(file)) ?? [];
        for (const call of calls) this.addCall(stackFolder, `${name}.${call.name}`, call);
      }
    }
  }

  private addProviders(files: Declarations[]): void {
    const required = new Map(files.flatMap((file) => file.required).map((entry) => [entry.name, entry]));
    for (const { name, constraint = '' } of [...required.values(), ...files.flatMap(({ used }) => used)]) {
      const source = required.get(name)?.source ?? impliedSource(name);
      this.providers.set(`${source} ${constraint}`, { source, constraint });
    }
  }

  private addCall(caller: string, name: string, { source, version }: Partial<ModuleCall>): void {
    const fetched = this.fetched.get(name);
    if (fetched) this.addModule(fetched, name);
    else if (source === undefined) this.unreadModules.push({ name, reason: 'Its source is computed.' });
    else if (!LOCAL_SOURCE.test(source) && !path.isAbsolute(source))
      this.remoteModules.push({ source, version });
    else this.addModule(path.resolve(caller, source.replaceAll('\\', '/')), name);
  }

  /** Override files come last. */
  private configurationFiles(folder: string): string[] {
    const isOverride = (name: string) => /(^|_)override$/.test(name.replace(CONFIGURATION_FILE, '$1'));
    const read = this.filesRead(folder, CONFIGURATION_FILE);
    return [...read.filter((name) => !isOverride(name)), ...read.filter(isOverride)];
  }

  /** OpenTofu reads `x.tofu` in place of `x.tf`. `kind` captures what stands before `tf`, that, and the rest. */
  private filesRead(folder: string, kind: RegExp): string[] {
    const names = fs
      .readdirSync(folder, { withFileTypes: true })
      .flatMap((entry) => (kind.test(entry.name) && !entry.isDirectory() ? entry.name : []));
    const isRead = (name: string) => {
      const forTofu = name.replace(kind, '$1.tofu$3');
      return this.engine === 'tofu' ? name === forTofu || !names.includes(forTofu) : name !== forTofu;
    };
    return names.filter(isRead).sort();
  }

  private attempt<T>(name: string, file: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof HclError) && !errorCode(error)) throw error;
      const reason =
        error instanceof HclError
          ? `${displayPath(file)}:${error.line}: ${error.problem}`
          : `${displayPath(file)}: ${errorMessage(error).split(',')[0]}.`;
      this.unreadModules.push({ name: name || 'root', reason });
      return undefined;
    }
  }
}

function readTestModules(file: string): Declarations['modules'] {
  const text = readText(file);
  return file.endsWith('.json')
    ? testModulesOfJson(literalValue(parseJson(text)))
    : testModulesOfHcl(parseHcl(text));
}

function readDeclarations(file: string): Declarations {
  const text = readText(file);
  return file.endsWith('.json')
    ? declarationsOfJson(literalValue(parseJson(text)))
    : declarationsOfHcl(parseHcl(text));
}
