// JSON, into the same syntax tree as HCL. JSON.parse would hide repeated keys, round numbers, lose the
// lines and quote the text in its errors.
{
  const { reader } = options;
  const node = (fields) => ({ start: offset(), end: range().end, line: reader.lineAt(offset()), ...fields });
  const need = (what, remedy) => reader.expected(offset(), what, remedy);
}

Start "JSON" = _ @Value _ (!. / '' { need('the end of the file'); })

Value
  = String
  / '{' Enter _ entries:(!'}' @Entry|1.., _ ',' _|)? _ ('}' / '' { need('a comma or the closing brace'); }) Leave {
      return node({ kind: 'object', entries: entries ?? [], refusesRepeats: true });
    }
  / '[' Enter _ items:(!']' @Value|1.., _ ',' _|)? _ (']' / '' { need('a comma or the closing bracket'); }) Leave {
      return node({ kind: 'tuple', items: items ?? [] });
    }
  / '-'? ('0' / [1-9] [0-9]*) ('.' [0-9]+)? ([eE] [+-]? [0-9]+)? { return node({ kind: 'number', digits: text() }); }
  / ('true' / 'false' / 'null') { return node({ kind: 'literal', value: JSON.parse(text()) }); }
  / '' { need('a value', 'JSON allows no comma after the last item, and text needs double quotes.'); }

Entry = key:Key _ (':' / '' { need('a colon'); }) _ value:Value { return { key, value }; }

Key = String / '' { need('a key in double quotes', 'JSON allows no bare key, and no comma after the last entry.'); }

String = '"' ([^"\\\0-\x1F]+ / Escape)* closed:'"'? {
  if (!closed) reader.unclosedString(offset(), range().end, 'Close it with ". Write a line break as \\n and a tab as \\t.');
  return node({ kind: 'literal', value: JSON.parse(reader.wellFormed(text(), offset())).toWellFormed() });
}

Escape = '\\' (["\\/bfnrt] / 'u' [0-9a-fA-F]|4|) / '\\' { reader.unknownEscape(offset()); }

_ = [ \t\r\n]* (('#' / '//' / '/*') { reader.fail(offset(), 'JSON has no comments.', 'Remove it, or use a "//" key.'); })?

Enter = '' { reader.enter(offset()); }
Leave = '' { reader.leave(); }
