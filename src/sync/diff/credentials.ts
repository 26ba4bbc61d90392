const SECRET_WORD =
  /pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|authorization|(?:api|access|private|auth|secret)[-_.]?key/;
/** `DB_PASSWORD=`, `"apiKey": `, `secret_key_base: ` and `define('DB_PASSWORD', `, up to the value. */
const SETTING = new RegExp(
  `(?:${SECRET_WORD.source})(?:[-_.][\\w.-]{0,30})?(?:["']?\\s*(?:=>|[=:])|["'],)\\s*(?=\\S)`,
  'i',
);
/** The same in formats that part a name from its value with a space. */
const DIRECTIVE =
  /^\s*(?:password|requirepass|masterauth|auth_pass)\s+(?=[^\s=:])|\b(?:Bearer|Basic) (?=[\w+/=.-]{16})/;
const PASSWORD_IN_URL = /(:\/\/[^\s:/@]*:)[^\s/@]+@/g;

/** Hides the value in a line that looks as if it set a password. Nothing marks those in other people's files. */
export function hideCredentials(line: string): string {
  const withoutLogins = line.replace(PASSWORD_IN_URL, '$1(hidden)@');
  const match = DIRECTIVE.exec(withoutLogins) ?? SETTING.exec(withoutLogins);
  return match ? `${withoutLogins.slice(0, match.index + match[0].length)}(hidden)` : withoutLogins;
}
