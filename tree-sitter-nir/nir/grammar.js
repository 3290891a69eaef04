/**
 * @file Mesa's NIR as `nir_print` writes it, from release 18.0 on.
 * @license MIT
 *
 * The grammar is flat: a file is a list of lines, of which only a basic block groups several.
 * It is also total: a statement may stop after any token, and `unparsed` takes the rest of a line.
 * So an error stays on its line, and tree-sitter's error recovery is not needed.
 */

/// <reference types="tree-sitter-cli/dsl" />
// @ts-check

/**
 * A sequence that may be cut off after any member.
 *
 * @param {RuleOrLiteral} first
 * @param {RuleOrLiteral[]} rest
 * @returns {RuleOrLiteral}
 */
function partial(first, ...rest) {
  const [next, ...others] = rest;
  return next ? prec.right(seq(first, optional(partial(next, ...others)))) : first;
}

/**
 * Any number of the given rules, in any order.
 *
 * @param {RuleOrLiteral[]} rules
 * @returns {RuleOrLiteral}
 */
function any(...rules) {
  return repeat(choice(...rules));
}

/**
 * A pattern for text between brackets, which may hold more of them, up to a depth.
 *
 * @param {string} open
 * @param {string} close
 * @param {string} excluded characters that end the text, as in a character class
 * @param {number} depth
 * @returns {string}
 */
function bracketed(open, close, excluded, depth) {
  const plain = `[^\\${open}\\${close}${excluded}]`;
  const inner = depth > 1 ? `(${plain}|${bracketed(open, close, excluded, depth - 1)})` : plain;
  return `\\${open}${inner}*\\${close}`;
}

// Names of values are not escaped: `%6.(in@gl_in[*].gl_Position-temp[0])`, `%2.packed:a,b`.
const NAME_PART = [
  '[^\\s,;()\\[\\]"=/-]',
  '-[^\\s>,;()\\[\\]]',
  ',[a-qt-zA-Z_]',
  ',[rs][^\\ds\\s,()]',
  bracketed('(', ')', '\\s', 3),
  bracketed('[', ']', '\\s', 2),
  '\\{unnamed ',
].join('|');

const INDEX_PART = `([^\\s,()/]|${bracketed('(', ')', '\\n', 3)})`;

export default grammar({
  name: 'nir',

  extras: $ => [/[ \t\r]/, $.comment, $.pass_flags, $.note],

  inline: $ => [$._result, $._operation, $._effect, $._source, $._register_part, $._ending],

  rules: {
    source_file: $ => repeat(choice($.block, $._body_line, $._outer_line)),

    block: $ => prec.right(seq($.block_header, $._ending, repeat($._body_line))),

    _body_line: $ => seq(optional(choice($.instruction, $.elision)), $._ending),

    _outer_line: $ => seq(
      choice(
        $.header_field,
        $.variable,
        $.register_declaration,
        $.function,
        $.impl,
        $.preamble,
        $.if,
        $.else,
        $.loop,
        $.continue_construct,
        $.end,
      ),
      $._ending,
    ),

    _ending: $ => seq(optional($.unparsed), /\n/),

    // It starts with a short token, which cannot outrun a keyword in the lexer.
    unparsed: $ => partial(choice($._word, $._character), $._rest),
    _character: _ => token(prec(-2, /[^ \t\r\n]/)),
    _rest: _ => token.immediate(prec(3, /[^\n]+/)),

    // Declarations

    header_field: $ => partial(field('key', $.key), field('value', $.text)),
    key: _ => /[A-Za-z_][\w-]*( +[a-z_]+)* *:|spec\[\d+\] *=/,
    text: _ => token(prec(3, /[^ \t\r\n]([^\n]*[^ \t\r\n])?/)),

    variable: $ => seq(
      'decl_var',
      repeat($.qualifier),
      optional(seq(
        $.interpolation,
        any($.declarator, $.location),
        optional(partial('=', alias($.text, $.initializer))),
      )),
    ),
    qualifier: _ => /[a-z_]\w*/,
    interpolation: _ => token(prec(1, /INTERP_MODE_\w+/)),
    location: _ => token(prec(1, /\(([\w~.]*, *-?\d+, *-?\d+|SYSTEM_VALUE_[\w.]+|\d+)\)/)),
    // Access words, format, precision, type and name: only their order tells them apart.
    declarator: _ => /coopmat<[^<>\n]*>\S*|\S+/,

    register_declaration: $ => seq(
      'decl_reg',
      any($.size, $.mark, '(packed)'),
      optional(partial($.register, '[', $.number, ']')),
    ),

    function: $ => partial('decl_function', field('name', $.name), alias($.text, $.signature)),
    impl: $ => seq(partial('impl', field('name', $.name), $.parameters), optional('{')),
    parameters: _ => /[^\s{\/][^\n{]*/,
    preamble: $ => partial('preamble', field('name', $.name)),
    name: _ => /[^\s{%][^\s{]*/,

    // Control flow

    // A mark and its keyword are one token, since a mark alone would continue the block before.
    block_header: $ => partial(
      choice('block', alias(/(div\??|con)[ \t]+block/, $.marked_keyword)),
      field('name', $.block_name),
      ':',
    ),
    block_name: _ => token(prec(1, /(b|block_)\d+/)),

    if: $ => seq('if', any($._source, '(', ')', '!'), optional(choice('{', $.hint))),
    loop: $ => partial(
      choice('loop', alias(/(div\??|con)[ \t]+loop/, $.marked_keyword)),
      choice('{', $.hint),
    ),
    // From 23.2 on, the brace of a hinted `if` or `loop` stands inside the comment.
    hint: _ => token(prec(2, /\/\/[^\n{]*\{/)),
    else: _ => seq(optional('}'), partial('else', '{')),
    continue_construct: _ => seq('}', partial('continue', '{')),
    end: _ => '}',

    // Instructions

    instruction: $ => choice(
      $._effect,
      seq($._result, optional(seq('=', optional(choice($._operation, $._effect))))),
      seq(optional($._result_type), $.elision, '=', optional(choice($._operation, $._effect))),
    ),

    _result: $ => choice(
      seq($._result_type, optional($._destination)),
      $._destination,
    ),
    _result_type: $ => choice($.mark, seq(optional($.mark), $.size), seq($.size, $.mark)),
    _destination: $ => choice(
      '*',
      seq(optional('*'), alias($.value, $.def), optional($.suffix)),
      seq(alias($.register, $.written_register), any($._register_part, $.value, $.suffix)),
    ),

    _operation: $ => choice(
      'undefined',
      seq('load_const', any($.constant, $.number, '=', $.elision)),
      seq('phi', any($.block_name, ':', $._source, ',', $.elision)),
      $._alu_or_texture,
      $._deref,
      $._parallel_copy,
      $.elision,
    ),

    _effect: $ => choice(
      $._intrinsic,
      seq($.jump, optional(';')),
      seq('goto', any($.block_name, 'if', 'else', $._source)),
      seq(
        $.call,
        optional(seq(
          // A call on cooperative matrices may have no callee.
          choice(field('callee', $.name), alias(/%\d+/, $.value)),
          any($._source, ',', '*', '(indirect', ')', $.word),
        )),
      ),
    ),
    jump: _ => /break|continue|return|halt|abort/,
    call: _ => /call|cmat_call_\w+/,

    // Before 20.2, only the roles of its sources show that an instruction is a texture one.
    _alu_or_texture: $ => choice(
      $.result_type,
      seq(
        optional($.result_type),
        $.opcode,
        any($._source, ',', '-', 'abs(', '(', ')', $.role, $.offsets, $.word, $.elision),
      ),
    ),
    result_type: _ => /\([a-z]+\d*\)/,
    opcode: _ => /[A-Za-z_]\w*!?(\.[a-z]+)*/,
    offsets: _ => /\{[^{}\n]*\}/,

    _intrinsic: $ => choice(
      'intrinsic',
      seq(
        choice($.intrinsic_name, seq('intrinsic', alias($.opcode, $.intrinsic_name))),
        repeat($._group),
      ),
    ),
    intrinsic_name: _ => /@\w+/,
    // A group holds sources if it starts with one. Otherwise it holds indices, or in 18.0 variables.
    _group: $ => prec.right(seq(
      '(',
      optional(choice(
        seq(choice($.value, $.register), any($._source, ',', $.elision)),
        seq(choice($.index, $.elision), any($.index, ',', $.elision)),
      )),
      optional(')'),
    )),
    index: _ => new RustRegex(`[^\\s,()/]${INDEX_PART}*( +${INDEX_PART}+)*`),

    _deref: $ => choice(
      partial(alias('deref_var', $.deref_kind), $.variable_name, $.deref_type),
      seq(
        $.deref_kind,
        any('&', '(*', ')', '*', $._source, $.field, $.cast, $.deref_type, $.deref_detail),
      ),
    ),
    deref_kind: _ => token(prec(1, /deref_(array|array_wildcard|ptr_as_array|struct|cast)/)),
    variable_name: _ => /&\S*( [^\s(\/]\S*)*/,
    field: _ => /->\S*/,
    cast: _ => /\([^\n()*]+\*\)/,
    deref_detail: _ => /\((in +bounds|ptr_stride=[^\n()]*)\)/,
    deref_type: _ => /\([a-z_|]* [^\n()*]*\)/,

    _parallel_copy: $ => seq(
      choice('*', $.value, $.register),
      any($._source),
      repeat(seq(';', optional(seq($._result, optional(seq('=', any('*', $._source))))))),
    ),

    // Sources

    _source: $ => choice($.value, $.suffix, $.inline_constant, $._register_part),
    _register_part: $ => choice($.register, '[', $.number, '+', ']'),

    value: _ => token(prec(1, /(%|ssa_?)\d+/)),
    register: _ => token(prec(1, /g?r\d+/)),
    // A swizzle, a write mask, a value's name, or a name and then a swizzle.
    suffix: _ => new RustRegex(`\\.(${NAME_PART})*`),
    inline_constant: _ => /\(([-+]?(\d|inf|nan)|true|false)[^()\n]*\)/,
    role: _ => /\(([a-rt-z]|s[a-rt-z])[\w-]*\)/,
    constant: _ => /\([^()\n]*\)?/,
    number: _ => /-?(0x)?\d[\da-f]*(\.\d+(e[-+]?\d+)?f?)?|[a-f][\da-f]*/,

    // Mesa has no `div?`: it is what nir-lsp prints where divergence is unknown.
    mark: _ => /div\??|con/,
    size: _ => /vec\d+([ \t]+\d+)?|error[ \t]+\d+|\d+(x(\d+|\?\?))?/,
    elision: _ => token(prec(1, /\.\.\.+|…|\[ *(\.\.\.+|…) *\]|\( *(\.\.\.+|…) *\)/)),
    word: _ => /[A-Za-z_@#][^\s,()\[\]]*|\d[^\s,()\[\].]*/,
    _word: _ => /[A-Za-z_]\w*/,

    // What may stand anywhere

    comment: _ => token(choice(
      /\/\/[^\n]*/,
      /\/\*([^*\n]|\*+[^*\/\n])*(\*+\/?)?/,
    )),
    pass_flags: _ => token(prec(1, /\(pass_flags: *\w+\)/)),
    // The validator's remark on the instruction before it.
    note: _ => token(prec(2, /error: [^\n]*/)),
  },
});
