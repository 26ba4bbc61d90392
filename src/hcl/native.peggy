// HCL's native syntax. Once a rule has seen its first token it matches or throws, so nothing that
// nests is parsed twice, and the state below needs no undoing.
{{
  const PRECEDENCE = [['||'], ['&&'], ['==', '!='], ['<', '<=', '>', '>='], ['+', '-'], ['*', '/', '%']];
  const KEYWORDS = new Map([['true', true], ['false', false], ['null', null]]);
  const ESCAPES = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

  function groupByPrecedence(chain, level = 0) {
    if (chain.length === 1) return chain[0].operand;
    const runs = [];
    for (const link of chain) {
      if (runs.length === 0 || PRECEDENCE[level].includes(link.operator)) runs.push([]);
      runs.at(-1).push(link);
    }
    const [{ operand: first }, ...rest] = runs.map((run) => ({
      operator: run[0].operator,
      operand: groupByPrecedence(run, level + 1),
    }));
    if (rest.length === 0) return first;
    return { kind: 'operation', start: first.start, end: rest.at(-1).operand.end, line: first.line, first, rest };
  }
}}
{
  const { reader, buildTemplate } = options;
  const newlinesCount = [options.start === 'body'];
  const heredocMarkers = [];

  const span = () => ({ start: offset(), end: range().end, line: reader.lineAt(offset()) });
  // Completes `fields` in place, since a spread is slow in code that runs only briefly.
  function node(kind, fields) {
    const { start, end } = range();
    fields.kind = kind;
    fields.start = start;
    fields.end = end;
    fields.line = reader.lineAt(start);
    return fields;
  }
  const fail = (problem, remedy) => reader.fail(offset(), problem, remedy);
  const need = (what, remedy) => reader.expected(offset(), what, remedy);
}

// The name stops the generated parser from collecting expectations, which no message uses.
Start "HCL"
  = &{ return options.start === 'expression'; } _ @Expression _ (End / '' { need('the end of the value'); })
  / &{ return options.start === 'template'; } @BareTemplate
  / '\uFEFF'? @Body (End / NoName)

// Structure

Body = Blank members:(@Member MemberEnd Blank)* {
  return {
    attributes: reader.unique(members.filter((member) => member.value)),
    blocks: members.filter((member) => !member.value),
  };
}

Member = Attribute / Block

MemberEnd = Space (&Newline / End / '' {
  need('the end of the line', 'Put each setting on a line of its own, with no comma or semicolon, and text in double quotes.');
})

Attribute = name:Name Space Equals Space value:Expression {
  const { start, end, line } = span();
  return { name, value, start, end, line };
}

Block = type:Name Space labels:(@Label Space)* BlockOpen Enter body:BlockBody Leave {
  return { ...span(), type, labels, ...body };
}

BlockOpen = '{' / '' { need('= after the name', 'Write name = value.'); }

BlockBody
  = Space &Newline @Body ('}' / End { need('the closing brace'); } / NoName)
  / Space attribute:Attribute? Space CloseBrace { return { attributes: attribute ? [attribute] : [], blocks: [] }; }

Label = Name / label:Quoted {
  return label.kind === 'literal' ? label.value : fail('A block label cannot hold a template.', 'Write plain text.');
}

NoName
  = '"' { fail('A name cannot be quoted here.', 'Write name = value, without quotes around the name.'); }
  / '{' { fail('A brace stands where a name belongs.', 'If the file holds JSON, its name must end in .json, in lower case.'); }
  / '' { need('a name', 'Write name = value, or start a comment with #.'); }

// Expressions

Expression = &["0-9] @(PlainString / Number) &ExpressionEnd / Enter @Conditional Leave

// A short cut for most values. Only this one token is ever read again.
PlainString = '"' value:$[^"\\$%\r\n\uD800-\uDFFF]* '"' { return node('literal', { value }); }
ExpressionEnd = ' '? ([,\]})] / Newline &{ return newlinesCount.at(-1); })

Conditional = condition:Operation branches:(_ '?' _ @Expression _ Colon _ @Expression)? {
  return branches ? node('conditional', { condition, whenTrue: branches[0], whenFalse: branches[1] }) : condition;
}

Operation = first:Operand rest:(_ operator:Operator _ operand:Operand { return { operator, operand }; })* {
  return rest.length === 0 ? first : groupByPrecedence([{ operand: first }, ...rest]);
}

Operator = &[-+*/%<>=!&|] @('||' / '&&' / '==' / '!=' / '<=' / '>=' / $('<' !'<') / [>+*%-] / $('/' ![/*]))

Operand
  = operator:[!-] _ Enter operand:Operand Leave { return node('unary', { operator, operand }); }
  / source:Term steps:Step* { return steps.length === 0 ? source : node('traversal', { source, steps }); }

Step = _ &[.[] @(
    '.' _ '*' each:(_ @DotStep)* { return { kind: 'splat', each }; }
  / DotStep
  / '[' _ '*' _ CloseBracket Enter each:Step* Leave { return { kind: 'splat', each }; }
  / '[' IgnoreNewlines _ key:Expression _ CloseBracket Restore { return { kind: 'index', key }; }
)

DotStep = '.' !'..' _ @(
    name:Name { return { kind: 'attribute', name }; }
  / key:Number {
      return key.digits.includes('.') ? fail('Two indexes cannot follow a dot.', 'Write [0][1].') : { kind: 'index', key };
    }
  / '' { need('an attribute name after the dot', 'If this is text, put it in double quotes.'); }
)

Term
  = WordOrCall / Quoted / Number / Tuple / Object / Heredoc
  / '(' IgnoreNewlines _ inner:Expression _ CloseParenthesis Restore { return node('group', { inner }); }
  / &{ need('a value', 'Start the value on the same line, and put text in double quotes.'); } .

Number = digits:$([0-9] ('.'* ([0-9] / [eE] [+-]? [0-9]))*) {
  if (/^\d+(\.\d*)?(e[+-]?\d+)?$/i.test(digits)) return node('number', { digits });
  fail('This is not a number.', 'Put an address or a version in double quotes.');
}

WordOrCall
  = name:Name call:(more:$('::' Name)* _ list:Arguments { return { name: name + more, ...list }; })? {
      if (call) return node('call', call);
      return KEYWORDS.has(name) ? node('literal', { value: KEYWORDS.get(name) }) : node('reference', { name });
    }

Arguments = '(' IgnoreNewlines _ args:(!(')' / '...') @Expression _ ArgumentEnd)* dots:'...'? _ CloseParenthesis Restore {
  return { args, expandsLast: dots !== null };
}

ArgumentEnd = ',' _ !'...' / &(')' / '...') / '' { need('a comma or the closing parenthesis'); }

Tuple = '[' IgnoreNewlines _ fields:(TupleFor / TupleItems) CloseBracket Restore { return node(fields.kind, fields); }

TupleItems = items:(!']' @Expression _ ItemEnd)* { return { kind: 'tuple', items }; }

ItemEnd = ',' _ / &']' / '' { need('a comma or the closing bracket', 'Put a comma between the items of a list.'); }

TupleFor = loop:Loop _ Colon _ value:Expression _ filter:Filter {
  return { kind: 'for', ...loop, value, grouped: false, filter };
}

Object = '{' Blank fields:(ObjectFor / ObjectEntries) CloseBrace Restore { return node(fields.kind, fields); }

ObjectEntries = CountNewlines entries:(!('}' / End) @Entry Space EntryEnd Blank)* { return { kind: 'object', entries }; }

Entry = key:Key Space (Equals / ':' / '' { need('= after the key'); }) Space value:Expression { return { key, value }; }

Key = value:Name &(Space (Equals / ':' !':')) { return node('literal', { value }); } / Expression

EntryEnd = ',' / &Newline / &'}' / '' { need('a comma, a new line or the closing brace'); }

ObjectFor = &For IgnoreNewlines loop:Loop _ Colon _ key:Expression _ Arrow _ value:Expression _ dots:'...'? _ filter:Filter {
  return { kind: 'for', ...loop, key, value, grouped: dots !== null, filter };
}

Loop = For _ first:LoopName _ second:(',' _ @LoopName _)? In _ collection:Expression {
  return second ? { keyName: first, valueName: second, collection } : { valueName: first, collection };
}

LoopName = Name / '' { need('a name after for', 'If for is a key, put it in double quotes.'); }

Filter = filter:(If _ @Expression _)? { return filter ?? undefined; }

// Templates

Quoted = PlainString / '"' pieces:(QuotedText / Marker)* closed:'"'? {
  if (!closed) reader.unclosedString(offset(), range().end, 'Close it with ". For a line break, write \\n or use a heredoc.');
  return buildTemplate(reader, span(), pieces, false);
}

QuotedText = texts:([^"\\$%\r\n]+ { return reader.wellFormed(text(), offset()); } / Escape / Sign)+ {
  return { kind: 'text', text: texts.join('') };
}

Escape
  = '\\' letter:[nrt"\\] { return ESCAPES[letter]; }
  / '\\' hex:('u' @$Hex|4| / 'U' @$Hex|8|) {
      const code = parseInt(hex, 16);
      if (code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
      fail('This escape names no Unicode character.', 'Write the character itself, or \\U and eight digits.');
    }
  / '\\' { reader.unknownEscape(offset()); }

Sign = '$' @'${' / '%' @'%{' / @[$%] !'{'

Heredoc = indented:HeredocOpen lines:(!HeredocClose @HeredocLine)* closed:HeredocClose? {
  heredocMarkers.pop();
  if (!closed) fail('The heredoc is not closed.', 'Put its marker alone on a line, with a line break after it.');
  return buildTemplate(reader, span(), lines.flat(), indented);
}

HeredocOpen = '<<' dash:'-'? marker:Name (Newline / '' { need('a line break right after the heredoc marker'); }) {
  heredocMarkers.push(marker);
  return dash !== null;
}

HeredocClose = line:$[^\r\n]+ &Newline &{ return line.trim() === heredocMarkers.at(-1); }

HeredocLine = pieces:(HeredocText / Marker)* newline:(Newline / '\r' { need('a line break'); }) {
  if (pieces.at(-1)?.kind === 'text') pieces.at(-1).text += newline;
  else pieces.push({ kind: 'text', text: newline });
  return pieces;
}

HeredocText = texts:([^$%\r\n]+ { return reader.wellFormed(text(), offset()); } / Sign)+ {
  return { kind: 'text', text: texts.join('') };
}

BareTemplate = pieces:(HeredocText / Marker / [\r\n] { return { kind: 'text', text: text() }; })* {
  return buildTemplate(reader, span(), pieces, false);
}

Marker = &([$%] '{') IgnoreNewlines marker:(Interpolation / Directive) _ after:'~'? MarkerClose Restore {
  marker.stripsAfter = after !== null;
  return node(marker.kind, marker);
}

MarkerClose = '}' / '' { need('the closing brace of the template', 'To keep ${...} as text, write $${...}.'); }

Interpolation = '${' before:'~'? _ expression:Expression {
  return { kind: 'interpolation', expression, stripsBefore: before !== null };
}

Directive = '%{' before:'~'? _ directive:(
    If _ expression:Expression { return { kind: 'if', expression }; }
  / loop:Loop { return { kind: 'for', loop }; }
  / kind:('else' / 'endif' / 'endfor') { return { kind }; }
  / '' { need('if, for, else, endif or endfor', 'To keep %{...} as text, write %%{...}.'); }
) { return { ...directive, stripsBefore: before !== null }; }

// Tokens

Name = $(([a-zA-Z_] / !Ascii [\p{ID_Start}]) [a-zA-Z0-9_-]* NamePart*)
NamePart = [a-zA-Z0-9_-] / !Ascii [\p{ID_Continue}]
Ascii = [\0-\x7F]
Hex = [0-9a-fA-F]

For = 'for' !NamePart
If = 'if' !NamePart
In = 'in' !NamePart / '' { need('the word in'); }
Equals = '=' ![=>]
Arrow = '=>' / '' { need('=>'); }
Colon = ':' / '' { need('a colon'); }
CloseBrace = '}' / '' { need('the closing brace'); }
CloseBracket = ']' / '' { need('the closing bracket'); }
CloseParenthesis = ')' / '' { need('the closing parenthesis'); }

// The first two are short cuts for no space and for a single one.
_ = ![ \t\r\n#/] / ' ' ![ \t\r\n#/] / &{ return newlinesCount.at(-1); } Space / Blank
Blank = Space (Newline Space)*
Space = [ \t]* (&[#/] Comment [ \t]*)*
Newline = '\n' / '\r\n'
End = !.

Comment
  = ('#' / '//') [^\n]*
  / '/*' (!'*/' .)* '*/'
  / '/*' { fail('The comment is not closed.', 'Close it with */.'); }

Enter = '' { reader.enter(offset()); }
Leave = '' { reader.leave(); }
IgnoreNewlines = '' { newlinesCount.push(false); }
CountNewlines = '' { newlinesCount.push(true); }
Restore = '' { newlinesCount.pop(); }
