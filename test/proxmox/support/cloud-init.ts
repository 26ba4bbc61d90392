import * as path from 'node:path';
import { run, succeeded } from '../../support/run';
import { toolsFolder } from '../../support/tools';

/** Runs Python that can import Debian's cloud-init. It gets `given`, and its function `main` gives the result. */
async function cloudInit(script: string, given: unknown = null): Promise<any> {
  const program = `import json, logging, sys, yaml\nlogging.disable()\n${script}
print(json.dumps(main(json.load(sys.stdin)), default=str))`;
  const python = path.join(toolsFolder, 'cloud-init/bin/python');
  return JSON.parse(
    succeeded(await run(python, ['-I', '-c', program], { input: JSON.stringify(given) })).stdout,
  );
}

/** The examples of its modules and of its manual, by name. */
export function documentedExamples(): Promise<Record<string, string>> {
  const script = `
import glob, gzip, importlib, os, pkgutil, cloudinit.config
def main(folder):
    found = {}
    for module in pkgutil.iter_modules(cloudinit.config.__path__):
        if not module.name.startswith("cc_"): continue
        meta = importlib.import_module("cloudinit.config." + module.name).meta
        for index, text in enumerate(meta["examples"]): found[f"{module.name} {index}"] = "#cloud-config\\n" + text
    for file in glob.glob(folder + "/cloud-config*"):
        found[os.path.basename(file)] = (gzip.open if file.endswith(".gz") else open)(file, "rt").read()
    return found`;
  return cloudInit(script, path.join(toolsFolder, 'debian/cloud-init/usr/share/doc/cloud-init/examples'));
}

/** Each valid config with one value or key spoilt at a time, and whether the schema still takes it. */
export function mutantsOf(
  configs: string[],
): Promise<Array<{ path: string; text: string; isValid: boolean }>> {
  const script = `
import jsonschema
from cloudinit.config.schema import get_schema
schema = get_schema()
def mutants(value, path):
    yield path + " of another kind", 7.5 if isinstance(value, (dict, list)) else {"stray": [{}]}
    if isinstance(value, (bool, int)): yield path + " as a word", "stray"
    if isinstance(value, list):
        for index, item in enumerate(value[:2]):
            for where, changed in mutants(item, f"{path}[{index}]"): yield where, [changed]
    if isinstance(value, dict):
        yield path + " with a stray key", {**value, "stray": "x"}
        for key, item in value.items():
            if len(value) > 1: yield f"{path} without {key}", {k: v for k, v in value.items() if k != key}
            for where, changed in mutants(item, f"{path}.{key}"): yield where, {**value, key: changed}
def main(configs):
    found = {}
    for config in filter(None, map(yaml.safe_load, configs)):
        for key, value in config.items():
            modules = [each for each in schema["allOf"] if key in schema["$defs"][each["$ref"][8:]]["properties"]]
            is_valid = jsonschema.Draft4Validator({**schema, "allOf": modules}).is_valid
            if not modules or not is_valid({key: value}): continue
            for where, changed in mutants(value, key):
                if where in found: continue
                text = "#cloud-config\\n" + json.dumps({key: changed}, default=str)
                found[where] = {"path": where, "text": text, "isValid": is_valid({key: changed})}
    return list(found.values())`;
  return cloudInit(script, configs);
}

/** What a guest gets of user data and vendor data together. */
export function merged(pairs: Array<[user: string, vendor: string]>): Promise<any[]> {
  const script = `
from cloudinit import util
def main(pairs): return [util.mergemanydict([yaml.safe_load(text) for text in pair]) for pair in pairs]`;
  return cloudInit(script, pairs);
}

/** The Python type that each scalar becomes. */
export function typesOf(scalars: string[]): Promise<string[]> {
  return cloudInit(
    'def main(all): return [type(yaml.safe_load("a: " + each)["a"]).__name__ for each in all]',
    scalars,
  );
}

/** The mode that a file gets from each `permissions` value. */
export function modesOf(values: string[]): Promise<number[]> {
  const script = `
from cloudinit.config.cc_write_files import decode_perms
def main(values): return [decode_perms(yaml.safe_load(each), -1) for each in values]`;
  return cloudInit(script, values);
}

/** Whether cloud-init can make a script of each `runcmd`, or a network state of each network configuration. */
export function accepts(kind: 'runcmd' | 'network', texts: string[]): Promise<boolean[]> {
  const script = `
from unittest import mock
from cloudinit import util
from cloudinit.net import network_state
def works(kind, value):
    try:
        if kind == "runcmd": util.shellify(value)
        else: network_state.parse_net_config_data(value.get("network", value), skip_broken=False)
        return True
    except Exception: return False
def main(given):
    # It must not look at this machine's interfaces.
    with mock.patch.object(network_state, "get_interfaces_by_mac", return_value={}):
        return [works(given[0], yaml.safe_load(text)) for text in given[1]]`;
  return cloudInit(script, [kind, texts]);
}
