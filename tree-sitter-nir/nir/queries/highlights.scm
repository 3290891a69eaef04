(comment) @comment
(pass_flags) @comment
(elision) @comment
(hint) @attribute
(note) @comment.error

(key) @property
(index) @property
(field) @variable.member
(role) @attribute
(word) @attribute
(deref_detail) @property
(text) @string

[
  "decl_var"
  "decl_reg"
  "decl_function"
  "impl"
  "preamble"
  "block"
  "intrinsic"
] @keyword

["if" "else"] @keyword.conditional
["loop" "goto"] @keyword.repeat
(continue_construct "continue" @keyword.repeat)
(jump) @keyword.return

(marked_keyword) @keyword
(mark) @keyword.modifier
(qualifier) @keyword.modifier
(interpolation) @constant.builtin
(location) @constant

[(size) (result_type) (cast) (deref_type) (signature) (parameters)] @type
(declarator) @type
(variable (declarator) @variable . (location))
(variable (declarator) @variable .)

[(def) (value) (register) (written_register) (variable_name)] @variable
(suffix) @variable.member
(block_name) @label
(name) @function

[(opcode) (deref_kind) (call) "load_const" "undefined" "phi" "abs("] @function.call
(intrinsic_name) @function.builtin

[(constant) (inline_constant) (number) (offsets) (initializer)] @number

["=" "-" "+" "*" "&"] @operator
["," ":" ";"] @punctuation.delimiter
["(" ")" "[" "]" "{" "}"] @punctuation.bracket
(end) @punctuation.bracket
