import * as path from 'node:path';
import { run, succeeded } from '../../support/run';
import { toolsFolder } from '../../support/tools';

async function python(script: string, documents: Array<string | Buffer>): Promise<any[]> {
  const program = `import base64, email, json, sys, yaml\n${script}
print(json.dumps([read(base64.b64decode(each)) for each in json.load(sys.stdin)]))`;
  const input = JSON.stringify(documents.map((document) => Buffer.from(document).toString('base64')));
  const result = await run(path.join(toolsFolder, 'python/bin/python'), ['-c', program], { input });
  return JSON.parse(succeeded(result).stdout);
}

/** Reads each document with the YAML 1.1 parser that cloud-init uses. One that it refuses gives `"refused"`. */
export function readYaml(...documents: Array<string | Buffer>): Promise<any[]> {
  const script = `
def read(data):
    try: return yaml.safe_load(data.decode())
    except yaml.YAMLError: return "refused"`;
  return python(script, documents);
}

/** The types and bytes of a MIME message's parts, through the same calls that cloud-init makes. */
export async function readMultipart(message: Buffer): Promise<Array<[string, Buffer]>> {
  const script = `
def read(data):
    parts = email.message_from_string(data.decode()).get_payload()
    return [[part.get_content_type(), part.get_payload(decode=True).hex()] for part in parts]`;
  const [parts] = await python(script, [message]);
  return parts.map(([type, hex]) => [type, Buffer.from(hex, 'hex')]);
}
