import { literalAttribute } from '../../src/hcl/literal';
import { parseHcl } from '../../src/hcl/parse';

const MODULE = `# A module
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", configuration_aliases = [aws.east] }
  }
}

resource "aws_instance" web {
  count = var.on ? length(local.zones[*].name) : 0
  tags  = merge({ for k, v in var.tags : upper(k) => v... if v != null }, local.more...)
  arn   = provider::aws::arn_parse(data.a.b.0.id)
  user_data = <<-EOT
    %{ for host in var.hosts ~}
    \${host} "}"
    %{ endfor ~}
  EOT
  lifecycle { ignore_changes = [tags] }
  timeouts {}
}
`;

test.each([
  ['LF', MODULE],
  ['CRLF and a byte order mark', `\uFEFF${MODULE.replaceAll('\n', '\r\n')}`],
])('blocks, labels and positions with %s', (_, text) => {
  const [terraform, resource] = parseHcl(text).blocks;

  expect(literalAttribute(terraform.blocks[0], 'aws')).toEqual({
    source: 'hashicorp/aws',
    configuration_aliases: [undefined],
  });
  expect(resource).toMatchObject({ type: 'resource', labels: ['aws_instance', 'web'], line: 8 });
  expect(text.slice(resource.start, resource.end)).toMatch(
    /^resource "aws_instance".*timeouts \{\}\r?\n\}$/s,
  );
  expect(resource.attributes.map(({ name, line, value }) => [name, line, value.kind])).toEqual([
    ['count', 9, 'conditional'],
    ['tags', 10, 'call'],
    ['arn', 11, 'call'],
    ['user_data', 12, 'template'],
  ]);
  expect(resource.blocks.map(({ type, attributes }) => [type, attributes.length])).toEqual([
    ['lifecycle', 1],
    ['timeouts', 0],
  ]);
});

test("a value's span leaves out the comment after it", () => {
  const text = 'a = 1 + 2 /* b */ # c\n';
  const { start, end } = parseHcl(text).attributes[0].value;
  expect(text.slice(start, end)).toBe('1 + 2');
});
