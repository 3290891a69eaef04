/**
 * @file TGSI, as `tgsi_dump` prints it and `tgsi_text` accepts it.
 * @license MIT
 *
 * The grammar is flat: `IF` and `ENDIF` are instructions like any other. Line ends are gaps, case
 * does not matter, and opcodes are not listed, so a new or misspelt one parses.
 */

/// <reference types="tree-sitter-cli/dsl" />
// @ts-check

const STAGES = ['VERT', 'TESS_CTRL', 'TESS_EVAL', 'GEOM', 'FRAG', 'COMP', 'TASK', 'MESH'];
const FILES = [
  'NULL', 'CONST', 'IN', 'OUT', 'TEMP', 'SAMP', 'ADDR', 'SV', 'IMAGE', 'SVIEW', 'BUFFER', 'MEMORY',
  'CONSTBUF', 'HWATOMIC',
];

/** @param {string[]} words @returns {RegExp} any of the words, in any case */
const anyCase = (...words) => new RegExp(words.join('|'), 'i');

/** @param {RuleOrLiteral} item @returns {SeqRule} one or more items, with commas between */
const commaList = (item) => seq(item, repeat(seq(',', item)));

module.exports = grammar({
  name: 'tgsi',

  // Only the word after `IMM[0]` says whether it is an operand of the opcode before it.
  conflicts: ($) => [[$.instruction]],

  rules: {
    source_file: ($) =>
      repeat(choice($.stage, $.property, $.declaration, $.immediate, $.instruction)),

    stage: (_) => anyCase(...STAGES),

    property: ($) =>
      seq(
        alias(anyCase('PROPERTY'), 'PROPERTY'),
        field('name', $.name),
        commaList(field('value', choice($.name, $.number))),
      ),

    declaration: ($) =>
      seq(
        alias(anyCase('DCL'), 'DCL'),
        field('file', $._file),
        repeat1($.range),
        optional($.mask),
        repeat(seq(',', $.option)),
      ),
    range: ($) => seq('[', optional(seq($._index, optional(seq('..', $._index)))), ']'),
    option: ($) =>
      seq($.name, optional(choice(seq('[', $._index, ']'), seq('(', commaList($._index), ')')))),

    immediate: ($) =>
      seq(
        alias($._imm, $.file),
        optional($.index),
        field('type', $.type),
        '{',
        commaList($.number),
        '}',
      ),
    type: (_) => /(FLT|UINT|INT)(32|64)/i,

    instruction: ($) =>
      seq(
        optional($.label),
        field('opcode', $.opcode),
        optional(seq($.operand, repeat(seq(',', choice($.operand, $.modifier))))),
        optional($.target),
      ),
    label: (_) => /\d+[ \t]*:/,
    target: ($) => seq(':', $._index),
    modifier: ($) => choice($.name, alias($._other_file, $.name), $._index),

    operand: ($) => seq(optional('-'), choice($._swizzled, seq('|', $._swizzled, '|'))),
    _swizzled: ($) => seq($.register, optional($.mask)),
    register: ($) => seq(field('file', $._file), repeat1($.index)),
    index: ($) =>
      seq('[', choice($._index, seq('-', $._index), $.address), ']', optional($.array_id)),
    address: ($) =>
      seq(
        field('file', $._file),
        '[',
        $._index,
        ']',
        optional($.mask),
        optional(seq(choice('+', '-'), $._index)),
      ),
    array_id: ($) => seq('(', $._index, ')'),
    mask: ($) => seq('.', $.channels),

    _file: ($) => choice(alias($._other_file, $.file), alias($._imm, $.file)),
    _index: ($) => alias(/\d+/, $.number),
    _imm: (_) => /IMM/i,
    _other_file: (_) => anyCase(...FILES),
    channels: (_) => /[xyzw]+/i,
    opcode: (_) => /[a-z]\w*/i,
    name: (_) => /\d*[a-z]\w*/i,
    number: (_) => /[-+]?(0x[\da-f]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|nan)/i,
  },
});
