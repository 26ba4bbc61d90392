const STRINGS = [
  '""',
  '"dev"',
  '"Prod-1"',
  '" a b "',
  '"é😀e\\u0301"',
  '"a\\r\\nb"',
  '"10.0.0.9/24"',
  '"10.0.0.256/8"',
  '"12"',
];
const NUMBERS = ['0', '-1.5', '2', '70000', 'null'];
const LISTS = ['[]', '["a"]', '["a", "b", "a"]', '["a", null]', 'null'];
const MAPS = ['{}', '{ a = 1 }', '{ b = 2, a = 30 }', 'null'];

const each = (type: string, values: string[], conditions: string[]) =>
  conditions.flatMap((condition) => values.map((value) => ({ type, condition, value })));

/** Conditions as people write them, with values on both sides of each. Every supported function occurs. */
export const CONDITIONS = [
  ...each('string', STRINGS, [
    'contains(["dev", "prod"], var.x)',
    'length(var.x) == 3',
    'lower(var.x) == var.x && upper(var.x) != var.x',
    'trimspace(var.x) == var.x',
    'startswith(var.x, "P") || endswith(var.x, "v") || strcontains(var.x, " ")',
    'substr(var.x, 1, 2) == "ev" || substr(var.x, -2, -1) == "24"',
    'length(split(".", var.x)) == 4 || join("+", split("", var.x)) == "1+2"',
    'can(tonumber(var.x)) || can(tobool(var.x))',
    'try(tonumber(var.x), 0) > 1',
    'can(cidrhost(var.x, 0))',
    'cidrhost(var.x, -2) == "10.0.0.254" && cidrnetmask(var.x) == "255.255.255.0"',
    'can(regex("^[a-z][a-z0-9\\\\-_]{2,}$", var.x))',
    'can(regex("(?i)\\\\Aprod-\\\\d\\\\z", var.x))',
    'can(regex("^[[:alpha:]\\\\s]+$", var.x))',
    'can(regex("^a.\\\\nb$|^.{3}$", var.x))',
    'can(regex("^(?=d)", var.x))',
    'regex("(?P<word>\\\\w+)", var.x).word == "dev"',
    'regex("(P)?(\\\\w)", var.x)[0] == null',
    'length(regexall("[a-z]*", var.x)) < 3',
  ]),
  ...each('number', NUMBERS, [
    'var.x >= 1 && var.x <= 65535',
    'floor(var.x) == ceil(var.x)',
    'var.x == null ? true : abs(var.x) % 2 == 0',
    'tostring(var.x) == "2"',
  ]),
  ...each('list(string)', LISTS, [
    'length(var.x) > 0',
    'var.x != []',
    'length(distinct(var.x)) == length(var.x)',
    'length(toset(var.x)) == 2',
    'alltrue([for item in var.x : length(item) == 1])',
    'anytrue([for item in tolist(var.x) : item == "b"])',
    'contains(var.x, "b")',
    'var.x[0] == "a"',
  ]),
  ...each('map(number)', MAPS, [
    'contains(keys(var.x), "a")',
    'alltrue([for size in values(var.x) : size < 10])',
    'lookup(var.x, "b", "2") == 2',
    'can(var.x.a)',
  ]),
];
